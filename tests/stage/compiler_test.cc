#include "stage/compiler.h"

#include <gtest/gtest.h>

#include "world/world.h"

namespace kstage::testing {
namespace {

constexpr std::string_view kHead = R"(apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: s}
spec:
  resourceRef: {kind: Pod}
)";

std::string DiagnoseSpec(std::string_view lines) {
  return Diagnose(std::string(kHead) + std::string(lines));
}

TEST(Compiler, PointsAtAMisspeltField) {
  EXPECT_EQ(DiagnoseSpec("  selector:\n    matchExtraResource: []\n"),
            "test.yaml:7:5: error: unknown field \"matchExtraResource\" in Stage \"s\"\n"
            "    7 |     matchExtraResource: []\n"
            "      |     ^ did you mean \"matchExtraResources\"?\n");
}

TEST(Compiler, GivesOneMessageWithThePlaceOfEachMistake) {
  struct Case {
    const char* spec;
    const char* place;
    const char* says;
  };
  for (const Case& c : std::initializer_list<Case>{
           {"  selector:\n    matchCEL:\n    - expression: |\n        true &&\n        "
            "self.status.phsae == 'x'\n",
            "10:21: error", "phase"},
           {"  selector:\n    matchExpressions:\n    - {key: '.a | ]', operator: Exists}\n",
            "8:", "bad jq"},
           {"  selector: {}\n  next:\n    statusTemplate: |\n      a: b\n      c: {{ Qoute . }}\n",
            "10:13: error", "Quote"},
           {"  selector: {}\n  steps:\n  - patch: {template: '{{ var \"x\" }}'}\n", "8:27: error",
            "no variable is named"},
           {"  selector:\n    matchExpressions:\n    - {key: .a, operator: In, values: [True]}\n",
            "8:40: error", "quotes"},
           {"  selector:\n    matchExpressions:\n    - {key: .a, operator: In}\n", "8:27: error",
            "needs \"values\""},
           {"  selector:\n    matchExpressions:\n    - {key: .a, operator: in, values: [a]}\n",
            "8:27: error", "\"In\""},
           {"  selector:\n    matchExpressions:\n    - {}\n", "8:7: error", "none of"},
           {"  selector: {}\n  weight: -1\n", "7:11: error", "at least 0"},
           {"  selector:\n    matchExtraResources:\n    - resourceRef: {kind: Deployment}\n",
            "8:", "apiGroup: apps/v1"},
           {"  selector:\n    matchExtraResources:\n    - resourceRef: {kind: pod}\n",
            "8:27: error", "\"Pod\""},
           {"  selector:\n    matchExtraResources:\n    - resourceRef: {kind: Pod}\n      count: "
            "{min: 2, max: 1}\n",
            "9:7: error", "above"},
           {"  selector:\n    matchExtraResources:\n    - resourceRef: {kind: Pod}\n      name: a\n"
            "      selector: {matchCEL: [{expression: size(extra.a) > 0}]}\n",
            "10:42: error", "entries before it"},
           {"  selector:\n    matchExtraResources:\n    - resourceRef: {kind: Pod}\n"
            "      selector: {matchCEL: [{expression: self.metadata.name < "
            "target.metadata.name}]}\n",
            "9:42: warning", "no index"},
           {"  steps: []\n", "4:1: warning", "no selector"},
       }) {
    const std::string text = DiagnoseSpec(c.spec);
    EXPECT_TRUE(text.starts_with(fmt::format("test.yaml:{}", c.place))) << text;
    EXPECT_TRUE(text.contains(c.says)) << text;
    EXPECT_EQ(text.find("test.yaml", 1), std::string::npos) << text;
  }
}

TEST(Compiler, TakesNextOnlyWithoutSteps) {
  const auto actions = [](std::string_view spec) {
    std::string order;
    for (const auto& step :
         World::Configured({.text = StageText("s", "Pod", spec)}).stages[0]->steps) {
      order += "EFDPA"[static_cast<int>(step.action)];
    }
    return order;
  };
  const std::string next =
      "next: {delete: true, statusTemplate: 'a: b', finalizers: {empty: true}, event: {type: "
      "Normal}}\n";
  EXPECT_EQ(actions(next), "EFPD");
  EXPECT_EQ(
      actions(
          next +
          "steps: [{apply: {}, patch: {}}, {delete: true}, {patch: {}, event: {type: Normal}}]"),
      "PADE");
}

TEST(Selectors, FollowKwokButMatchNumbers) {
  EmbeddedWorld w;
  w.Apply(
      Pod("p", "n",
          "{metadata: {labels: {a: b}}, spec: {priority: 0, terminationGracePeriodSeconds: 5}}"));
  w.Apply(Node("n"));
  for (const auto& [test, matches] : std::initializer_list<std::pair<const char*, bool>>{
           {"{key: .spec.terminationGracePeriodSeconds, operator: In, values: ['5']}", true},
           {"{key: '.spec.containers | length > 0', operator: In, values: ['true']}", true},
           {"{key: .spec.priority, operator: Exists}", true},
           {"{key: '.status.conditions.[].type', operator: NotIn, values: [Ready]}", true},
           {"{key: '.metadata.name, .status.conditions.[]', operator: Exists}", false},
           {"{jq: {key: .metadata.labels, operator: In, values: ['{\"a\":\"b\"}']}}", false},
           {"{cel: {expression: \"self.status.podIP == '' && !has(self.status.podIP)\"}}", true}}) {
    const int before = w.Firings("s");
    w.Start(StageText("s", "Pod", fmt::format("selector: {{matchExpressions: [{}]}}", test)));
    w.RunFor(5s);
    EXPECT_EQ(w.Firings("s") - before, matches ? 1 : 0) << test;
  }
}

TEST(Rendering, BadOutputShowsTheTemplatesPlaceAndTheText) {
  EmbeddedWorld w;
  w.Apply(ConfigMap("a", "data: {k: 'x: y: z'}"));
  w.Start(
      StageText("s", "ConfigMap",
                "{selector: {}, steps: [{patch: {root: data, template: 'copy: {{ .data.k }}'}}]}"));
  w.RunFor(10min);
  EXPECT_EQ(w.Logged("Stage \"s\" failed on ConfigMap default/a: test.yaml:"), 1);
  EXPECT_EQ(w.Logged("| copy: x: y: z"), 1);
}

}  // namespace
}  // namespace kstage::testing
