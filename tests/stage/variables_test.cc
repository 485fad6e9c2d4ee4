// Functions, definitions and computed patches, and the memos behind variables.
#include <gtest/gtest.h>

#include <array>
#include <set>

#include "world/world.h"

namespace kstage::testing {
namespace {

std::string OnConfigMaps(const std::string& name, std::string_view spec) {
  return StageText(name, "ConfigMap", spec);
}

TEST(Definitions, AreTakenInAnyOrderAndMayUseTheStagesOwnVariables) {
  EmbeddedWorld w;
  w.Apply(ConfigMap("a", "data: {k: v}"));
  w.Start(OnConfigMaps("s", R"yaml(
    definitions:
    - {name: result, expression: "vars.twice(vars.own, vars.mark)"}
    - {name: twice, parameters: [text, glue], expression: "[text, text].map(t, t + glue).join()"}
    - {name: mark, expression: "'?'"}
    - {name: value, expression: target.data.k}
    - {name: unused, expression: extra.absent}
    variables:
    - {name: mark, expression: "'!'"}
    - {name: own, expression: "vars.value + '1'"}
    selector: {matchCEL: [{expression: "vars.twice('a', '') == 'aa'"}]}
    steps:
    - patch:
        root: data
        template: '{rendered: {{ Quote (var "result") }}, both: template}'
        expression: "{'computed': vars.result, 'both': 'expression'}")yaml"));
  w.RunFor(10s);
  EXPECT_EQ(w.Get(kConfigMap, "a")["data"],
            Yaml("{k: v, rendered: v1!v1!, computed: v1!v1!, both: expression}"));
  EXPECT_EQ(w.log(), "");
}

TEST(Functions, MistakesAreReportedOnceAtLoad) {
  const auto calling = [](std::string_view definitions, std::string_view call) {
    return Diagnose(OnConfigMaps(
        "s", fmt::format("{{definitions: [{}], selector: {{matchCEL: [{{expression: '{}'}}]}}}}",
                         definitions, call)));
  };
  const std::string f = "{name: f, parameters: [x], expression: x}";
  std::string chain = "{name: f0, parameters: [x], expression: x}";
  for (int i = 1; i <= 21; ++i) {
    chain += fmt::format(", {{name: f{}, parameters: [x], expression: vars.f{}(x)}}", i, i - 1);
  }
  for (const auto& [text, says] : std::initializer_list<std::pair<std::string, const char*>>{
           {calling(f, "vars.f(1, 2)"), R"("vars.f" takes 1 argument)"},
           {calling(f, "vars.f"), "is a function"},
           {calling(f, "vars.f(true) && vars.g(true)"), R"(unknown function "vars.g")"},
           {calling("{name: f, parameters: [x, x], expression: x}", "vars.f(1, 2)"), "used twice"},
           {calling("{name: f, parameters: [x], expression: self}", "vars.f(1)"),
            R"(unknown variable "self")"},
           {calling("{name: f, parameters: [x], expression: vars.f(x)}", "vars.f(1)"),
            "unknown function"},
           {calling("{name: a, expression: vars.b}, {name: b, expression: vars.a}", "vars.a"),
            "unknown variable"},
           {calling(chain, "vars.f21(true)"), "more than 20 deep"}}) {
    EXPECT_TRUE(text.contains(says)) << text;
    EXPECT_EQ(text.find("test.yaml", 1), std::string::npos) << text;
  }
}

TEST(Functions, ShareTheStepsOfTheirCaller) {
  std::string definitions = "{name: f0, parameters: [x], expression: x}";
  for (int i = 1; i <= 15; ++i) {
    definitions += fmt::format(
        ", {{name: f{0}, parameters: [x], expression: '[1, 2, 3, 4].all(i, vars.f{1}(x))'}}", i,
        i - 1);
  }
  EmbeddedWorld w;
  w.Apply(ConfigMap("a"));
  w.Start(OnConfigMaps(
      "s",
      fmt::format("{{definitions: [{}], selector: {{matchCEL: [{{expression: vars.f15(true)}}]}}}}",
                  definitions)));
  w.RunFor(10s);
  EXPECT_EQ(w.Logged("more than 10000000 steps"), 1) << w.log();
}

TEST(ComputedPatches, AnErrorIsPlacedInTheExpression) {
  EmbeddedWorld w;
  w.Apply(ConfigMap("a"));
  w.Start(R"yaml(apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: s}
spec:
  resourceRef: {kind: ConfigMap}
  selector: {}
  steps:
  - patch:
      template: "{}"
      expression: error('not ' + target.metadata.name)
)yaml");
  w.RunFor(10s);
  EXPECT_EQ(w.Logged("test.yaml:10:19: not a"), 1) << w.log();
}

// The Stages have the same text for `seen`, and the objects agree in all but one respect each.
TEST(Memos, TellApartWhatAnExpressionCanTellApart) {
  const KindRef thing{"example.com/v1", "Thing"};
  const auto stage = [](const std::string& name, std::string_view base) {
    return StageText(name, "Thing",
                     fmt::format(R"yaml(
      resourceRef: {{apiGroup: example.com/v1}}
      lane: {0}
      selector: {{}}
      variables:
      - {{name: base, expression: "{1}"}}
      - {{name: seen, expression: "'%s'.format([vars.base])"}}
      steps: [{{patch: {{subresource: status, root: status, expression: "{{'{0}': vars.seen}}"}}}}])yaml",
                                 name, base));
  };
  const std::vector<std::array<const char*, 3>> cases{
      {"{}", "false", "none"},         {"{a: {}}", "true", "none"},
      {"{a: {b: 1}}", "true", "1"},    {"{a: {b: 2}}", "true", "2"},
      {"{a: {c: 2}}", "true", "none"}, {"{c: {b: 2}}", "false", "none"}};
  EmbeddedWorld w;
  for (size_t i = 0; i < cases.size(); ++i) {
    Must(w.cluster().Load(Yaml(fmt::format(
        "{{apiVersion: example.com/v1, kind: Thing, metadata: {{name: t{}}}, spec: {}}}", i,
        cases[i][0]))));
  }
  w.Start(stage("has", "has(target.spec.a)") +
          stage("value", "target.spec.?a['b'].orValue('none')"));
  w.RunFor(10s);
  const std::vector<Value> things = w.cluster().Objects(thing);
  ASSERT_EQ(things.size(), cases.size());
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(things[i]["status"], Value::Object({{"has", cases[i][1]}, {"value", cases[i][2]}}))
        << cases[i][0];
  }
}

TEST(Memos, ShareNeitherAnotherInstantNorADraw) {
  EmbeddedWorld w;
  w.Start(OnConfigMaps("s", R"yaml(
    selector: {matchCEL: [{expression: "!has(self.data)"}]}
    variables:
    - {name: clock, parameters: [prefix], expression: prefix + string(Now().getSeconds())}
    - {name: draw, expression: Rand()}
    steps:
    - patch: {root: data, expression: "{'at': vars.clock('second ')}"}
    - patch: {root: data, expression: "{'draw': string(vars.draw)}"})yaml"));
  std::set<std::string> draws;
  for (int second = 0; second < 3; ++second) {
    for (const char* name : {"a", "b", "c"})
      Must(w.cluster().Load(ConfigMap(fmt::format("{}{}", name, second))));
    w.RunFor(1s);
    for (const char* name : {"a", "b", "c"}) {
      const Value data = w.Get(kConfigMap, fmt::format("{}{}", name, second))["data"];
      EXPECT_EQ(data["at"].str(), fmt::format("second {}", second));
      draws.emplace(data["draw"].str());
    }
  }
  EXPECT_EQ(draws.size(), 9);
}

}  // namespace
}  // namespace kstage::testing
