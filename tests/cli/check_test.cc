#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "cli/kstage.h"
#include "engine/packs.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

namespace fs = std::filesystem;

Finished Check(const std::string& input, std::vector<std::string> flags = {"--pack", "fast"}) {
  flags.insert(flags.begin(), {"check", "-"});
  return Kstage(flags, {.input = input});
}

std::string Selecting(std::string_view selector) {
  return StageText("it", "Pod", fmt::format("selector: {{{}}}", selector));
}
std::string Jq(std::string_view tests) {
  return Selecting(fmt::format("matchExpressions: [{}]", tests));
}
std::string Cel(std::string_view expression) {
  return Selecting(fmt::format("matchCEL: [{{expression: {}}}]", ToJson(expression)));
}

std::string Custom(std::string_view spec) {
  return fmt::format(R"({{apiVersion: kwok.x-k8s.io/v1alpha1, kind: Stage, metadata: {{name: it}},
    spec: {{resourceRef: {{apiGroup: example.com/v1, kind: Thing}}, {}}}}})",
                     spec);
}

// The documents of one kind in the YAML files at and below `folder`, each with its file.
std::vector<std::pair<std::string, Value>> DocumentsBelow(const fs::path& folder,
                                                          std::string_view kind) {
  std::vector<std::pair<std::string, Value>> found;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(folder)) {
    if (file.path().extension() != ".yaml") continue;
    const std::string text = Contents(file);
    if (!text.contains(fmt::format("\nkind: {}\n", kind))) continue;
    for (const YamlDocument& document : Must(ParseYamlStream(text))) {
      if (document.value["kind"].str() == kind) found.emplace_back(file.path(), document.value);
    }
  }
  return found;
}

TEST(Check, WarnsOfEachLikelyMistake) {
  for (const auto& [input, words] : std::vector<std::pair<std::string, std::string>>{
           {StageText("it", "Pod", "{}"), "there is no selector"},
           {Selecting(R"(matchExtraResources: [{resourceRef: {kind: Secret}, selector: {matchCEL:
              [{expression: self.metadata.name.startsWith(target.metadata.name)}]}}])"),
            "no index answers this relation"},
           {StageText("it", "Pod", R"({selector: {},
              delay: {durationMilliseconds: 5000, jitterDurationMilliseconds: 1000}})"),
            "did you mean 6000?"},
           {Jq(R"({key: .status.phase, operator: In, values: [Running]},
                  {key: .status.phase, operator: In, values: [Pending, Failed]})"),
            R"(contradicts .status.phase In ["Running"])"},
           {Jq(R"({key: .status.reason, operator: NotIn, values: [a, b]},
                  {key: '.status["reason"]', operator: In, values: [a]})"),
            "contradicts"},
           {Selecting(R"(matchLabels: {app: web},
              matchExpressions: [{key: .metadata.labels, operator: DoesNotExist}])"),
            "contradicts labels[\"app\"]"},
           {Selecting(R"(matchLabels: {app: web},
              matchCEL: [{expression: "'db' == self.metadata.labels['app']"}])"),
            "contradicts labels[\"app\"]"},
           {Cel("self.status.reason in ['a'] && self.status.reason != 'a'"), "contradicts"},
           {Selecting(R"(matchExtraResources: [{resourceRef: {kind: Secret}, selector:
              {matchCEL: [{expression: "self.type == 'a' && self.type == 'b'"}]}}])"),
            "contradicts self.type == 'a'"},
           {Cel("has(self.spec) && 1 > 2"), "always false"},
           {Cel("self.status.phase == 'running'"), "no pod gets the phase running"},
           {Jq("{key: .spec.nodeName, operator: DoesNotExist}"), "bound to a node"},
           {Jq("{key: .status.phse, operator: Exists}"), "did you mean \"phase\"?"},
           {Jq(R"({key: '.status.conditions[] | select(.typ == "Ready")', operator: Exists})"),
            "did you mean \"type\"?"},
           {Jq("{key: .spec.containers.image, operator: Exists}"), "put [] before it"},
           {Jq("{key: .metadata.finalizers, operator: In, values: [a]}"), "put [] after"},
           {Selecting("matchExtraResources: [{resourceRef: {kind: Node}, count: {min: 2}}]"),
            "a pod has one node"},
           {Cel("Now() > self.metadata.creationTimestamp"), "Now() reads the clock"},
           {Cel("self.SinceSecond() > 5.0"), "time alone wakes no selector"},
           {Jq("{key: now, operator: Exists}"), "now reads the clock"},
           {StageText("it", "Pod", R"({selector: {matchCEL: [{expression: vars.old}]}, variables: [
              {name: age, expression: SinceSecond(target)},
              {name: old, expression: vars.age > 5.0}]})"),
            "vars.old reads the clock"},
           {StageText("it", "Pod", R"({selector: {},
              steps: [{patch: {root: status, template: 'phase: Failed'}}]})"),
            "add \"subresource: status\""},
           {StageText("it", "Pod", R"({selector: {},
              steps: [{patch: {subresource: status, template: 'phase: Failed'}}]})"),
            "add \"root: status\""},
           {Custom("selector: {}, steps: [{patch: {subresource: status, template: '{size: 1}'}}]"),
            "add \"root: status\""},
           {StageText("it", "Pod",
                      R"({selector: {}, next: {statusTemplate: 'status: {phase: Failed}'}})"),
            "writes status.status"},
           {Custom("selector: {matchCEL: [{expression: self.status.size > 1}]}"), "no status yet"},
           {Custom("selector: {matchCEL: [{expression: has(self.status.size)}]}"), "no status yet"},
           {Selecting("") + "---\n{apiVersion: v1alpha1, kind: Stage, metadata: {name: x}}",
            "did you mean kwok.x-k8s.io/v1alpha1?"}}) {
    const Finished run = Check(input);
    EXPECT_EQ(run.exit_code, 0) << run.err;
    EXPECT_TRUE(run.err.starts_with("<stdin>:") && run.err.contains(words)) << words << run.err;
    EXPECT_TRUE(run.out.ends_with("0 errors, 1 warning\n")) << run.out << run.err;
  }
}

TEST(Check, IsQuietAboutWhatOnlyLooksLikeAMistake) {
  for (const std::string& input : {
           Jq(R"({key: '.spec.containers[].name', operator: In, values: [a]},
                 {key: '.spec.containers[].name', operator: In, values: [b]})"),
           Jq(R"({key: .status.phase, operator: In, values: [Running, Pending]},
                 {key: .status.phase, operator: NotIn, values: [Pending]})"),
           Jq(R"({key: .status.reason, operator: DoesNotExist},
                 {key: .status.reason, operator: NotIn, values: [a]})"),
           Jq(R"({key: .metadata.labels, operator: Exists},
                 {key: .metadata.labels.a, operator: DoesNotExist})"),
           Jq("{key: .kind, operator: Exists}, {key: .spec.overhead.cpu, operator: Exists}"),
           Selecting(R"(matchExpressions: [{key: .status.reason, operator: DoesNotExist}],
             matchCEL: [{expression: "self.status.reason == ''"}])"),
           Selecting(R"(matchLabels: {app: a}, matchExtraResources: [{resourceRef: {kind: Pod},
             selector: {matchLabels: {app: b},
                        matchExpressions: [{key: .spec.nodeName, operator: DoesNotExist}]}}])"),
           Cel("self.status.phase == 'Running' || self.status.phase == 'Failed'"),
           Custom("selector: {matchCEL: [{expression: has(self.status) && self.status.size > 1}]}"),
           Custom("selector: {matchCEL: [{expression: 'self.?status.size.orValue(0) > 1'}]}"),
           Custom("selector: {}, steps: [{patch: {template: 'size: 1'}}]"),
           StageText("it", "Node", "{lane: own, selector: {matchLabels: {a: b}}}"),
           StageText("it", "Node", R"({selector: {matchExpressions: [
             {key: '.status.conditions[] | select(.type == "Ready") | .status', operator: NotIn, values: ['True']}]}})"),
           Cel("Rand() > 0.5 && self.metadata.name != 'Now()'"),
           Cel("self.status.phase == 'Odd'") + StageText("odd", "Pod", R"({selector: {},
             next: {statusTemplate: 'phase: Odd'}})"),
           StageText("it", "Pod", R"({selector: {}, variables: [{name: t, expression: Now()}],
             delay: {durationFrom: {cel: {expression: vars.t}},
                     durationMilliseconds: 5, jitterDurationMilliseconds: 5}})"),
       }) {
    const Finished run = Check(input, {"--pack", "fast", "--strict"});
    EXPECT_EQ(run.err, "") << input;
    EXPECT_EQ(run.exit_code, 0);
  }
}

TEST(Check, WarnsOfStagesThatWaitBehindTheHeartbeatAndOfBracesInAMessage) {
  const Finished run = Check(Contents("tests/cli/spot_without_lane.yaml"));
  const std::vector<std::string_view> parts =
      absl::StrSplit(run.err, "competes in the lane main with \"node-heartbeat");
  EXPECT_EQ(parts.size(), 3) << run.err;
  EXPECT_TRUE(run.err.contains("use \"messageTemplate\"")) << run.err;
  EXPECT_TRUE(run.out.ends_with("0 errors, 3 warnings\n")) << run.out << run.err;
}

TEST(Check, WarnsIfNothingMakesNodesReadyAndStrictFailsOnThat) {
  const Finished run = Check(Selecting(""), {});
  EXPECT_TRUE(run.err.contains("no Stage makes nodes Ready")) << run.err;
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(Check(Selecting(""), {"--strict"}).exit_code, 1);
  EXPECT_EQ(Check(StageText("it", "ConfigMap", "selector: {}"), {"--strict"}).exit_code, 0);
}

constexpr std::string_view kScenario = R"(apiVersion: kstage.dev/v1alpha1
kind: Scenario
metadata: {name: test}
spec:
  packs: [fast]
  config: [stages.yaml]
  steps:
  - expect: {kind: Pod, count: 0}
)";

TEST(Check, ReportsEveryErrorInOneRunAndEachOnce) {
  const ScratchFolder folder;
  folder.Write("stages.yaml", Cel("self.status.phse == ''") +
                                  StageText("b", "Pod", "{selecter: {}, weight: -1}") +
                                  StageText("c", "Pod", "{}"));
  folder.Write("syntax.yaml", "a: [");
  folder.Write("test.yaml", std::string(kScenario) + "  - wait: soon\n");
  const Finished run = Kstage({"check", ".", "absent.yaml"}, {.folder = folder.path()});
  EXPECT_EQ(run.exit_code, 1);
  for (const char* words : {"phse", "selecter", "at least 0", "no selector",
                            "syntax.yaml:", "test.yaml:9:", "absent.yaml"}) {
    EXPECT_TRUE(run.err.contains(words)) << words << " is not in\n" << run.err;
  }
  EXPECT_TRUE(run.out.ends_with("1 Scenario: 6 errors, 1 warning\n")) << run.out << run.err;
}

TEST(Check, JudgesAScenariosStagesWithItsPacks) {
  const ScratchFolder folder;
  folder.Write("below/stages.yaml", Cel("self.status.phase == 'running'"));
  folder.Write("below/pod.yaml", ToYaml(Pod("web", "n")));
  const fs::path scenario = folder.Write("below/test.yaml", kScenario);
  for (const fs::path& path : {folder.path(), scenario.parent_path(), scenario}) {
    const Finished run = Kstage({"check", path});
    EXPECT_TRUE(run.err.contains("no pod gets the phase")) << run.err;
    EXPECT_TRUE(run.out.ends_with("0 errors, 1 warning\n")) << run.out << run.err;
  }
}

TEST(Check, CheckingNothingIsNoSuccess) {
  EXPECT_EQ(Kstage({"check"}).exit_code, 2);
  EXPECT_EQ(Check(Selecting(""), {"--schema", "stage"}).exit_code, 2);
  EXPECT_EQ(Check("", {}).exit_code, 1);
  EXPECT_EQ(Check(ToYaml(Node("n")), {}).exit_code, 1);
}

TEST(Check, FileTextStaysText) {
  const Finished run = Check(Selecting(R"(matchLabels: {a: "\e[2J"},
    matchCEL: [{expression: "self.metadata.labels.a == '\e[3J'"}])"));
  EXPECT_TRUE(run.err.contains("contradicts")) << run.err;
  EXPECT_FALSE(run.err.contains('\x1b'));
}

TEST(Check, HasNoFalseAlarmOnOurPacksOrTheDemo) {
  for (const Pack& pack : Packs()) {
    const Finished run = Kstage({"check", "--strict", "--pack", std::string(pack.name)});
    EXPECT_EQ(run.exit_code, 0) << pack.name << run.err;
  }
  EXPECT_EQ(Kstage({"check", "examples/demo", "--pack", "fast"}).err, "");
}

TEST(Check, HasNoFalseAlarmOnKwoksStages) {
  KSTAGE_NEEDS_CORPUS();
  const auto stages = DocumentsBelow(Corpus(), "Stage");
  EXPECT_GE(stages.size(), 24);
  const std::string base = Corpus("kwok/kustomize/stage/fast");
  EXPECT_EQ(Kstage({"check", "--strict", base}).exit_code, 0);
  for (const auto& [file, stage] : stages) {
    EXPECT_EQ(Kstage({"check", file, "--pack", "fast"}).err, "");
  }
}

// Knows the words of JSON Schema that the published schemas use, and throws on any other.
bool Accepts(const Value& schema, const Value& value) {
  if (schema.is_bool()) return schema.boolean();
  const auto is = [&](const Value& type) {
    return type.str() == (value.is_array() ? "array" : value.type_name());
  };
  bool valid = true;
  for (const auto& [word, rule] : schema.members()) {
    if (word == "type") {
      valid &= is(rule) || std::ranges::any_of(rule.items(), is);
    } else if (word == "enum") {
      valid &= std::ranges::contains(rule.items(), value);
    } else if (word == "minimum") {
      valid &= !value.is_number() || value.number() >= rule.number();
    } else if (word == "required") {
      for (const Value& name : rule.items()) valid &= !value.is_object() || value.has(name.str());
    } else if (word == "items") {
      for (const Value& item : value.items()) valid &= Accepts(rule, item);
    } else if (word == "properties") {
      for (const auto& [key, field] : value.members()) valid &= Accepts(rule[key], field);
    } else if (word == "additionalProperties") {
      for (const auto& [key, field] : value.members()) {
        valid &= schema["properties"].has(key) || Accepts(rule, field);
      }
    } else if (word != "description" && word != "title" && word != "$schema") {
      throw std::runtime_error(fmt::format("unknown word {}", word));
    }
  }
  return valid;
}

TEST(Schemas, AreCurrent) {
  for (const char* kind : {"stage", "scenario"}) {
    const std::string file = fmt::format("schemas/{}.json", kind);
    EXPECT_TRUE(Kstage({"check", "--schema", kind}).out == Contents(file))
        << "run: build/kstage check --schema " << kind << " > " << file;
  }
}

TEST(Schemas, AcceptWhatIsShipped) {
  const Value stage_schema = Json(Contents("schemas/stage.json"));
  const Value scenario_schema = Json(Contents("schemas/scenario.json"));
  std::vector<fs::path> folders{"packs", "examples", "tests/scenarios"};
  if (HasCorpus()) folders.push_back(Corpus());
  size_t stages = 0;
  for (const fs::path& folder : folders) {
    for (const auto& [file, stage] : DocumentsBelow(folder, "Stage")) {
      EXPECT_TRUE(Accepts(stage_schema, stage)) << file;
      ++stages;
    }
    for (const auto& [file, scenario] : DocumentsBelow(folder, "Scenario")) {
      EXPECT_TRUE(Accepts(scenario_schema, scenario)) << file;
    }
  }
  EXPECT_GE(stages, 7);
  EXPECT_TRUE(Accepts(scenario_schema, Yaml(kScenario)));
  EXPECT_FALSE(Accepts(scenario_schema, Yaml(std::string(kScenario) + "  - sleep: 1s\n")));
}

TEST(Schemas, AgreeWithCheckOnAStagesShape) {
  const Value schema = Json(Contents("schemas/stage.json"));
  for (const auto& [spec, valid] : std::vector<std::pair<std::string, bool>>{
           {"selector: {matchLabels: {a: b}}", true},
           {"selecter: {}", false},
           {"weight: -1", false},
           {"selector: {matchLabels: {a: 1}}", false},
           {"selector: {matchExpressions: [{key: .a, operator: Is}]}", false},
           {"variables: [{name: a}]", false}}) {
    const std::string text = StageText("it", "Pod", spec);
    EXPECT_EQ(Accepts(schema, Yaml(text)), valid) << spec;
    EXPECT_EQ(Check(text).exit_code == 0, valid) << spec;
  }
  const Value unset = Yaml(Selecting("")).WithPath({"spec", "delay"}, {});
  EXPECT_TRUE(Accepts(schema, unset));
  EXPECT_EQ(Check(ToYaml(unset)).exit_code, 0);
}

}  // namespace
}  // namespace kstage::testing
