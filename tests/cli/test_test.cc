#include <gmock/gmock.h>

#include <csignal>
#include <set>

#include "cli/kstage.h"
#include "scenario/junit.h"
#include "scenario/runner.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr std::string_view kStartWeb = R"(
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: web, labels: {app: web}}
        spec: {nodeName: n1, containers: [{name: app, image: web}]})";

std::string ScenarioText(std::string_view name, std::string_view steps,
                         std::string_view spec = "") {
  return fmt::format(
      "---\napiVersion: kstage.dev/v1alpha1\nkind: Scenario\nmetadata: {{name: {}}}\n"
      "spec:\n  {}\n  steps:{}\n",
      name, spec, steps);
}

std::string AfterWeb(std::string_view step) { return fmt::format("{}\n  - {}", kStartWeb, step); }

// Sets `to` in a ConfigMap's data whenever it has `from`.
std::string Flip(const std::string& from, const std::string& to, std::string_view more = "") {
  return StageText(fmt::format("{}-to-{}", from, to), "ConfigMap",
                   fmt::format(R"(
selector: {{matchExpressions: [{{key: .data.state, operator: In, values: [{}]}}]}}
steps: [{{patch: {{template: "data: {{state: {}}}"}}}}]
{})",
                               from, to, more));
}

constexpr std::string_view kApplyMap = R"(
  - apply: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {state: a}}]})";

class TestCommand : public ::testing::Test {
 protected:
  Finished RunText(const std::string& text, std::vector<std::string> flags = {}) {
    scratch_.Write("s.yaml", text);
    flags.insert(flags.begin(), "test");
    flags.emplace_back("s.yaml");
    return Kstage(std::move(flags), {.folder = scratch_.path()});
  }

  // What a Scenario prints, which must fail.
  std::string Failure(const std::string& steps, std::string_view spec = "",
                      std::vector<std::string> flags = {}) {
    const Finished run = RunText(ScenarioText("s", steps, spec), std::move(flags));
    EXPECT_EQ(run.exit_code, 1) << run.out << run.err;
    EXPECT_THAT(run.out, HasSubstr("0 passed, 1 failed"));
    return run.out + run.err;
  }

  std::string Xpath(const std::string& file, const std::string& path) {
    const Finished run = Subprocess::Run({"xmllint", "--xpath", path, scratch_.path() / file});
    EXPECT_EQ(run.exit_code, 0) << run.err;
    return run.out.substr(0, run.out.find_last_not_of('\n') + 1);
  }

  ScratchFolder scratch_;
};

TEST_F(TestCommand, AFailureShowsPlaceDifferenceTimelineExplanationAndSeed) {
  const std::string out =
      Failure(AfterWeb("expect: {kind: Pod, name: web, match: {status: {phase: Succeeded}}}"), "",
              {"--seed", "7"});
  EXPECT_THAT(out, AllOf(HasSubstr("s.yaml:15:5: error: step 2: this was not true within 30s"),
                         HasSubstr(R"(status.phase: expected "Succeeded", got "Running")"),
                         HasSubstr("step 1: created"), HasSubstr("pod-ready: Pending → Running"),
                         HasSubstr("owner.kind == 'Job'"), HasSubstr("--run s --seed 7")));
}

TEST_F(TestCommand, EachKindOfExpectCanFail) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"name: nobody", R"(there is no Pod "nobody")"},
      {"name: web, namespace: other", R"(there is no Pod "web" in namespace "other")"},
      {"selector: app=db", "there is no Pod with app=db"},
      {"match: {status: {conditions: [{type: Ready, status: 'False'}]}}",
       R"(status.conditions[Ready].status: expected "False", got "True")"},
      {"match: {status: {podIP: null}}", "status.podIP: expected nothing"},
      {"cel: self.status.phase == 'Failed'", R"(self.status.phase is "Running")"},
      {"count: 0, cel: \"self.metadata.labels['nope'] == ''\"", "fails: "},
      {"count: 0", "count: expected 0, got 1"},
      {"count: 2", "count: expected 2, got 1"},
      {"seen: [{status: {phase: Running}}, {status: {phase: Pending}}]", "seen[1]: it was never"},
      {"writes: 0, holds: 1s", "writes to Pod in 1s: expected 0, got 1"},
      {"writes: 2, holds: 1s", "writes to Pod in 1s: expected 2, got 1"},
      {"holds: 1m, cel: \"Now() - self.status.startTime < duration('5s')\"",
       "this held for 5s, not for 1m"},
  };
  for (const auto& [fields, message] : cases) {
    EXPECT_THAT(Failure(AfterWeb("expect: {kind: Pod, " + fields + "}")), HasSubstr(message));
  }
  EXPECT_THAT(Failure(AfterWeb("expect: {apiVersion: example.com/v1, kind: Gone, count: 0}")),
              HasSubstr("does not serve example.com/v1 Gone"));
}

TEST_F(TestCommand, WithoutACountEveryObjectMustPass) {
  EXPECT_THAT(Failure(std::string(kApplyMap) + R"(
  - apply: {objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}]}
  - expect: {kind: ConfigMap, count: 1, match: {data: {state: a}}}
  - expect: {kind: ConfigMap, match: {data: {state: a}}})"),
              AllOf(HasSubstr("step 4:"), HasSubstr("1 of 2 pass")));
}

TEST_F(TestCommand, WithinIsADeadline) {
  scratch_.Write("c.yaml", Flip("a", "b", "delay: {durationMilliseconds: 10000}"));
  const std::string steps = std::string(kApplyMap) +
                            "\n  - expect: {kind: ConfigMap, match: {data: {state: b}}, within: ";
  EXPECT_THAT(Failure(steps + "9s}", "config: [c.yaml]"), HasSubstr("not true within 9s"));
  EXPECT_THAT(RunText(ScenarioText("s", steps + "10s}"), {"-c", "c.yaml"}).out,
              HasSubstr("ok    s (10s virtual)"));
}

TEST_F(TestCommand, HoldsSeesALapseThatTakesNoTime) {
  scratch_.Write("c.yaml", Flip("a", "b", "delay: {durationMilliseconds: 3000}") + Flip("b", "a"));
  EXPECT_THAT(Failure(std::string(kApplyMap) +
                          "\n  - expect: {kind: ConfigMap, match: {data: {state: a}}, holds: 5s}",
                      "config: [c.yaml]"),
              AllOf(HasSubstr("this held for 3s, not for 5s"), HasSubstr(R"(got "b")")));
}

TEST_F(TestCommand, SeenForgetsWhatCameBeforeTheLastChange) {
  EXPECT_THAT(Failure(AfterWeb(R"(expect: {kind: Pod, seen: [{status: {phase: Pending}}]}
  - patch: {kind: Pod, merge: {metadata: {labels: {a: b}}}}
  - expect: {kind: Pod, seen: [{status: {phase: Pending}}]})")),
              HasSubstr("step 4:"));
}

TEST_F(TestCommand, ALoopOrALastingFailureFailsAScenarioWhoseExpectsAreTrue) {
  const std::string steps = std::string(kApplyMap) + "\n  - expect: {kind: ConfigMap, name: m}";
  scratch_.Write("loop.yaml", Flip("a", "b") + Flip("b", "a"));
  EXPECT_THAT(Failure(steps, "config: [loop.yaml]"),
              ::testing::ContainsRegex("step 2: .*loops on ConfigMap default/m"));
  scratch_.Write("bad.yaml", Flip("a", "[1]"));
  EXPECT_THAT(Failure(steps, "config: [bad.yaml]"), ::testing::ContainsRegex("step 2: .*a-to-"));
}

TEST_F(TestCommand, AStepThatFindsNothingOrIsRefusedFails) {
  const std::string expect = "\n  - expect: {kind: Node, name: n1}";
  for (const std::string step :
       {"delete: {kind: Pod, name: db}", "patch: {kind: Pod, name: db, merge: {}}",
        "remember: {as: db, kind: Pod, name: db}"}) {
    EXPECT_THAT(Failure(AfterWeb(step + expect)), HasSubstr(R"(step 2: there is no Pod "db")"));
  }
  EXPECT_THAT(Failure(AfterWeb("patch: {kind: Pod, merge: {spec: {nodeName: n2}}}" + expect)),
              HasSubstr("step 2: cannot patch Pod default/web"));
}

TEST_F(TestCommand, AScenarioThatIsWrongIsNotRun) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"wait: 1s", "no step is an expect"},
      {"expect: {kind: Pod}", "checks nothing"},
      {"expect: {kind: Pod, match: {}}", "checks nothing"},
      {"expect: {kind: Pod, match: {status: {conditions: []}}}", "checks nothing"},
      {"expect: {kind: Pod, seen: []}", "checks nothing"},
      {"expect: {kind: Pod, cel: 'true'}", "checks nothing"},
      {"expect: {kind: Pod, name: web, match: }", R"("match" has no value)"},
      {"expect: {kind: Pod, writes: 0}", R"("writes" needs "holds")"},
      {"expect: {kind: Pod, name: web, withn: 1s}", R"(did you mean "within"?)"},
      {"expect: {kind: Pod, name: web, within: soon}", "is not a duration"},
      {"expect: {kind: Pdo, name: web}", R"(did you mean "Pod"?)"},
      {"expect: {kind: Pod, cel: saved.x == self}", "saved"},
      {"stop: pod-redy", R"(did you mean "pod-ready"?)"},
      {"start: fast", "is running already"},
      {"apply: {file: absent.yaml}", "absent.yaml"},
  };
  for (const auto& [step, message] : cases) {
    EXPECT_THAT(Failure(AfterWeb(step)),
                AllOf(HasSubstr("(it is not valid)"), HasSubstr("s.yaml:"), HasSubstr(message)));
  }
  EXPECT_THAT(Failure(AfterWeb("expect: {kind: Pod, count: 1}"), "controllers: [nope]"),
              AllOf(HasSubstr("s.yaml:6:"), HasSubstr("nope")));
}

TEST_F(TestCommand, RunningNothingIsAnError) {
  const std::string steps = AfterWeb("expect: {kind: Pod, count: 1}");
  const auto error = [&](const std::string& text, std::vector<std::string> flags, int code = 1) {
    const Finished run = RunText(text, std::move(flags));
    EXPECT_EQ(run.exit_code, code);
    return run.err;
  };
  EXPECT_THAT(error(Flip("a", "b"), {}), HasSubstr("no Scenario was found"));
  EXPECT_THAT(error(ScenarioText("first", steps), {"--run", "frist"}), HasSubstr(R"("first"?)"));
  EXPECT_THAT(error(ScenarioText("s", steps, "cluster: real"), {}), HasSubstr("was skipped"));
  EXPECT_THAT(error(ScenarioText("s", steps), {"--repeat", "0"}, 2), HasSubstr("at least 1"));
  EXPECT_THAT(error(ScenarioText("s", steps), {"--kubeconfig="}, 2), HasSubstr("is empty"));
  EXPECT_THAT(error(ScenarioText("s", steps), {"--faults", "--kubeconfig=absent"}, 2),
              HasSubstr("needs the embedded cluster"));
}

TEST_F(TestCommand, SearchesFoldersAndWritesJunit) {
  const std::string good = AfterWeb("expect: {kind: Pod, count: 1}");
  scratch_.Write("t/deep/a.yaml",
                 ScenarioText("passes", good) + ScenarioText("skipped", good, "cluster: real"));
  scratch_.Write("t/b.yml",
                 ScenarioText("invalid", AfterWeb("wait: 1s")) +
                     ScenarioText("fails", AfterWeb(R"(expect: {kind: Pod, name: "<&\e]]>"})")));
  scratch_.Write("t/template.yaml", "{{ not yaml");
  const SubprocessOptions here{.folder = scratch_.path()};
  const Finished all = Kstage({"test", "t", "t/b.yml", "--junit", "out.xml"}, here);
  EXPECT_EQ(all.exit_code, 1);
  EXPECT_THAT(all.out, AllOf(HasSubstr("1 passed, 2 failed, 1 skipped"), Not(HasSubstr("\033"))));
  EXPECT_EQ(Xpath("out.xml", "count(//testcase)"), "4");
  EXPECT_EQ(Xpath("out.xml", "string(//testcase[skipped]/@name)"), "skipped");
  EXPECT_EQ(Xpath("out.xml", "string(//testcase[error]/@name)"), "invalid");
  EXPECT_THAT(Xpath("out.xml", "string(//failure)"), HasSubstr(R"(there is no Pod "<&)"));

  const Finished one = Kstage({"test", "--run", "passes", "t"}, here);
  EXPECT_EQ(one.exit_code, 0) << one.err;
  EXPECT_EQ(one.out, "ok    passes (0s virtual)\n1 passed, 0 failed\n");
}

TEST_F(TestCommand, JunitIsWellFormedWhateverTheBytes) {
  std::string text = "]]> \xEF\xBF\xBE \xED\xA0\x80 \xC0\x80 \xF4\x90\x80\x80 é ";
  for (int byte = 0; byte < 256; ++byte) text += static_cast<char>(byte);
  const std::vector<TestCase> cases{{text, text, TestCase::Verdict::kFailed, text, text}};
  scratch_.Write("out.xml", JunitXml(cases));
  EXPECT_THAT(Xpath("out.xml", "string(//failure/@message)"),
              AllOf(HasSubstr("]]>"), HasSubstr("é"), HasSubstr("\"#$%&'"), HasSubstr(";<=>")));
}

TEST_F(TestCommand, WhatARealServerWouldRefuseIsAppliedWithOneWarning) {
  const Finished run = RunText(ScenarioText("s", R"(
  - apply:
      objects:
      - apiVersion: v1
        kind: Pod
        metadata: {name: web}
        spec:
          containers:
          - {name: app, image: web, ports: [{containerPort: 70000}]}
      - {apiVersion: v1, kind: Namespace, metadata: {name: first}}
  - expect: {kind: Pod, name: web})"),
                               {"--repeat=3"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_EQ(run.out, "ok    s (3 seeds)\n1 passed, 0 failed\n");
  EXPECT_THAT(run.err, AllOf(HasSubstr("s.yaml:15:61: warning: a real server would refuse this: "
                                       "spec.containers[0].ports[0].containerPort"),
                             HasSubstr("in Pod \"web\"")));
  EXPECT_EQ(run.err.find("warning"), run.err.rfind("warning"));
}

TEST_F(TestCommand, ANewlineInAKeyStartsNoLine) {
  const Finished run = Kstage({"test", "tests/cli/newline_key.json"});
  EXPECT_THAT(run.out, HasSubstr(R"(    data.x\nok    forged)"));
  EXPECT_THAT(run.out, Not(::testing::ContainsRegex("\n *ok ")));
  EXPECT_THAT(Failure(AfterWeb(R"(expect: {kind: Pod, "x\nok    forged": 1})")),
              Not(HasSubstr("\nok")));
}

TEST_F(TestCommand, FilesAreWrittenAlthoughNobodyReadsTheOutput) {
  scratch_.Write("s.yaml", ScenarioText("s", AfterWeb("expect: {kind: Pod, count: 1}")));
  // The reader has gone by the time that the commands start.
  Subprocess::Run(
      {"bash", "-c",
       R"(exec > >(:); wait $!; "$0" test s.yaml --junit j.xml; "$0" simulate -f /dev/null --nodes 1 --report r.html)",
       KstageCommand({})[0]},
      {.folder = scratch_.path()});
  EXPECT_EQ(Xpath("j.xml", "count(//testcase)"), "1");
  EXPECT_TRUE(std::filesystem::exists(scratch_.path() / "r.html"));
}

TEST_F(TestCommand, AKindThatOnlyARealClusterCanKnowIsNoErrorElsewhere) {
  const Finished run =
      RunText(ScenarioText("real", "\n  - expect: {kind: NodeClaim, count: 0}", "cluster: real") +
              ScenarioText("any", "\n  - expect: {kind: Node, count: 0}"));
  EXPECT_THAT(run.out, HasSubstr("1 passed, 0 failed, 1 skipped"));
}

TEST_F(TestCommand, RepeatFindsTheSeedOfAFlakyScenarioAndThatSeedFailsAgain) {
  scratch_.Write("c.yaml", Flip("a", "b", "weight: 9") + Flip("a", "c", "weight: 1"));
  const std::string steps =
      std::string(kApplyMap) + "\n  - expect: {kind: ConfigMap, match: {data: {state: b}}}";
  const std::string out = Failure(steps, "config: [c.yaml]", {"--repeat", "200"});
  const size_t at = out.find("--seed ") + 7;
  EXPECT_EQ(Failure(steps, "config: [c.yaml]", {"--seed", out.substr(at, out.find('\n', at) - at)}),
            out);
}

// Two writes that belong together: a crash between them leaves the first without the second.
std::string HalfSafeStage() {
  return StageText("both", "ConfigMap", R"(
selector: {matchExpressions: [{key: .data.state, operator: In, values: [a]}]}
steps: [{patch: {template: "data: {state: b}"}}, {patch: {template: "data: {done: 'yes'}"}}])");
}

const std::string kExpectDone =
    std::string(kApplyMap) + "\n  - expect: {kind: ConfigMap, match: {data: {done: 'yes'}}}";

TEST_F(TestCommand, FaultsFindWhatAPlainRunDoesNot) {
  const std::string text = HalfSafeStage() + ScenarioText("s", kExpectDone, "config: [s.yaml]");
  EXPECT_EQ(RunText(text, {"--repeat", "50"}).exit_code, 0);
  const Finished run = RunText(text, {"--repeat", "50", "--faults"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr("data.done: expected"), HasSubstr(" --faults\n")));
}

TEST_F(TestCommand, FaultsRelaxOnlyWritesAndSeenAndSaySo) {
  const Finished run = RunText(ScenarioText("s", AfterWeb(R"(expect:
      {kind: Pod, writes: 9, holds: 1s, seen: [{status: {phase: Unknown}}, {status: {phase: Running}}]})")),
                               {"--faults"});
  EXPECT_THAT(run.out, AllOf(HasSubstr("ok    s"), HasSubstr("checks relaxed: 2")));
  EXPECT_THAT(Failure(AfterWeb("expect: {kind: Pod, seen: [{status: {phase: Running}}, "
                               "{status: {phase: Failed}}]}"),
                      "", {"--faults"}),
              HasSubstr("it was never"));
  EXPECT_THAT(Failure(AfterWeb("expect: {kind: Pod, match: {status: {phase: Pending}}, holds: 5m}"),
                      "", {"--faults"}),
              HasSubstr("this held for"));
}

TEST(Runner, CrashesTheEngineAtTheWriteThatItsPlanNames) {
  using enum EmbeddedClient::Cut;
  Diagnostics diagnostics;
  const Scenario scenario =
      ReadScenario(Document::Parse("s.yaml", ScenarioText("s", kExpectDone), diagnostics).at(0),
                   diagnostics,
                   {.documents = Document::Parse("c.yaml", HalfSafeStage(), diagnostics)})
          .value();
  const auto run = [&](int64_t write, EmbeddedClient::Cut cut) {
    const Outcome outcome = RunEmbedded(scenario, {.faults = FaultPlan{.crashes = {{write, cut}}}});
    return std::pair(outcome.passed(), outcome.crashes);
  };
  EXPECT_EQ(run(1, kBeforeItLands), std::pair(true, 1));
  EXPECT_EQ(run(1, kAfterItLands), std::pair(false, 1));
  EXPECT_EQ(run(2, kBeforeItLands), std::pair(false, 1));
  EXPECT_EQ(run(2, kAfterItLands), std::pair(true, 1));
  EXPECT_EQ(run(3, kBeforeItLands), std::pair(true, 0));
}

// One plane with a controller manager, which has objects of a user's.
class TestOnARealCluster : public TestCommand {
 protected:
  static void SetUpTestSuite() {
    world_ = std::make_unique<RealWorld>(ControlPlaneOptions{.controller_manager = true});
    world_->Apply(Node("theirs"));
    world_->Apply(Pod("theirs", "theirs"));
    world_->Apply(ConfigMap("theirs", "data: {state: a}"));
    world_->Apply(Yaml("{apiVersion: v1, kind: Secret, metadata: {name: theirs}}"));
  }
  static void TearDownTestSuite() { world_.reset(); }

  static std::string Flag() { return "--kubeconfig=" + world_->real().kubeconfig(); }

  // The name of each object that a Scenario here could leave behind or destroy.
  static std::set<std::string> Inventory() {
    std::vector<KindRef> kinds{kNode,
                               kConfigMap,
                               kSecret,
                               kNamespace,
                               kCrd,
                               {"apps/v1", "Deployment"},
                               {"apps/v1", "StatefulSet"}};
    kinds.append_range(OffspringKinds());
    std::erase(kinds, kEvent);
    std::set<std::string> names;
    for (const KindRef& kind : kinds) {
      for (const Value& object : world_->List(kind)) {
        if (ObjectView(object).name() == "kube-root-ca.crt") continue;
        names.insert(ObjectView(object).Describe());
      }
    }
    return names;
  }

  static inline std::unique_ptr<RealWorld> world_;
};

constexpr std::string_view kMakeAMess = R"(
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1, finalizers: [example.com/never]}}
      - {apiVersion: example.com/v1, kind: Light, status: {colour: red},
         metadata: {name: made-by-a-stage, finalizers: [example.com/never]}}
      - {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: new, finalizers: [a.b/c]}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec: &workload
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}, finalizers: [example.com/never]}
            spec: {nodeName: n1, containers: [{name: app, image: web}]}
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          <<: *workload
          volumeClaimTemplates:
          - metadata: {name: data}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  - expect: {kind: Pod, count: 4, match: {status: {phase: Running}}, within: 1m}
  - expect: {kind: ConfigMap, count: 1}
  - expect: {kind: Node, count: 1})";

TEST_F(TestOnARealCluster, RemovesAllThatCameOfItAndNothingElse) {
  const std::set<std::string> before = Inventory();
  const Finished run = RunText(ScenarioText("mess", kMakeAMess),
                               {Flag(), "--repeat=2", "--pack=fast", "-c",
                                std::filesystem::absolute("tests/scenarios/runner/lights.yaml")});
  EXPECT_EQ(run.exit_code, 0) << run.out << run.err;
  EXPECT_EQ(Inventory(), before);
  EXPECT_TRUE(world_->List(kLease).size() == 1) << "only the API server has a Lease";
  EXPECT_TRUE(world_->Get(kNode, "theirs")["status"]["phase"] != "Running");
  EXPECT_EQ(world_->Get(kPod, "theirs")["status"]["phase"], "Pending");
}

TEST_F(TestOnARealCluster, NeitherStepsNorStagesChangeWhatWasThere) {
  const std::set<std::string> before = Inventory();
  const Value map = world_->Get(kConfigMap, "theirs");
  const Value secret = world_->Get(kSecret, "theirs");
  const std::string expect =
      "\n  - expect: {kind: ConfigMap, match: {data: {state: b}}, holds: 1s}";
  scratch_.Write("flip.yaml", Flip("a", "b"));
  scratch_.Write("meddle.yaml", StageText("meddle", "ConfigMap", R"(
selector: {}
steps: [{apply: {template: "{apiVersion: v1, kind: Secret, data: {a: YQ==},
                             metadata: {name: theirs, namespace: default}}"}}])"));
  const Finished run = RunText(
      ScenarioText("stages", std::string(kApplyMap) + expect, "config: [flip.yaml]") +
          ScenarioText("meddles", std::string(kApplyMap) + expect, "config: [meddle.yaml]") +
          ScenarioText("applies",
                       "\n  - apply: {objects: [" + ToJson(map.Without("data")) + "]}" + expect) +
          ScenarioText("deletes", "\n  - delete: {kind: Pod}" + expect) +
          ScenarioText("deletes-default", "\n  - delete: {kind: Namespace}" + expect),
      {Flag()});
  EXPECT_THAT(run.out, AllOf(HasSubstr("ok    stages"), HasSubstr("1 passed, 4 failed"),
                             HasSubstr("Secret default/theirs exists apart from this Scenario"),
                             HasSubstr("ConfigMap default/theirs exists apart from this Scenario"),
                             HasSubstr("step 1: there is no Pod"),
                             HasSubstr("Namespace default exists apart from this Scenario")));
  EXPECT_EQ(world_->Get(kConfigMap, "theirs"), map);
  EXPECT_EQ(world_->Get(kSecret, "theirs"), secret);
  EXPECT_EQ(Inventory(), before);
}

TEST_F(TestOnARealCluster, ExpectSeesWhatAnAutoscalerMakesAndTheRunnerLeavesItAlone) {
  const KindRef claim{"scaler.example.com/v1", "NodeClaim"};
  const Value crd = Yaml(R"(
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: nodeclaims.scaler.example.com}
    spec:
      group: scaler.example.com
      scope: Cluster
      names: {kind: NodeClaim, plural: nodeclaims}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}])");
  world_->InstallCrds({crd});
  const auto wants = [](std::string_view name) {
    return fmt::format(
        "\n  - apply: {{objects: [{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}}}]}}",
        name);
  };
  scratch_.Write("s.yaml",
                 ScenarioText("none", wants("first") +
                                          "\n  - expect: {kind: NodeClaim, count: 0, holds: 1m}") +
                     ScenarioText("one", wants("second") + R"(
  - expect: {kind: NodeClaim, count: 1}
  - remember: {as: node, kind: Node, name: second}
  - expect: {kind: Node, count: 1, cel: size(self.status.conditions) == 0, holds: 1s})"));
  Subprocess run(KstageCommand({"test", Flag(), "s.yaml"}), {.folder = scratch_.path()});
  for (const char* name : {"first", "second"}) {
    ASSERT_TRUE(world_->Eventually([&] { return !world_->Get(kConfigMap, name).is_null(); }))
        << run.err();
    world_->Apply(Node(name));
    world_->Apply(Yaml(fmt::format("{{apiVersion: {}, kind: NodeClaim, metadata: {{name: {}}}}}",
                                   claim.api_version, name)));
  }
  EXPECT_EQ(run.Wait(), 1);
  EXPECT_THAT(run.out(), AllOf(HasSubstr("FAIL  none"), HasSubstr("count: expected 0, got 1"),
                               HasSubstr("ok    one")));
  EXPECT_EQ(world_->List(claim).size(), 2);
  for (const char* name : {"first", "second"}) world_->Delete(kNode, name);
  world_->Delete(kCrd, ObjectView(crd).name());
  ASSERT_TRUE(
      world_->Eventually([&] { return world_->Get(kCrd, ObjectView(crd).name()).is_null(); }));
}

TEST_F(TestOnARealCluster, CtrlCCleansUp) {
  const std::set<std::string> before = Inventory();
  const std::string file = scratch_.Write(
      "s.yaml", ScenarioText("s", AfterWeb("expect: {kind: Pod, name: web, holds: 1h}")));
  Subprocess process(KstageCommand({"test", file, Flag()}));
  ASSERT_TRUE(world_->ReachesPhase(kPod, "web", "Running"));
  process.Signal(SIGINT);
  EXPECT_EQ(process.Wait(), 1);
  EXPECT_THAT(process.out(), HasSubstr("interrupted"));
  EXPECT_EQ(Inventory(), before);
}

TEST_F(TestOnARealCluster, KeepStopsAtTheFirstFailureAndLeavesItsObjects) {
  const std::string steps =
      std::string(kApplyMap) + "\n  - expect: {kind: ConfigMap, within: 0s, count: ";
  const Finished run =
      RunText(ScenarioText("passes", steps + "1}") + ScenarioText("fails", steps + "2}") +
                  ScenarioText("later", steps + "1}"),
              {Flag(), "--keep"});
  EXPECT_THAT(run.out, AllOf(HasSubstr("expected 2, got 1"), HasSubstr("1 passed, 1 failed\n")));
  EXPECT_EQ(world_->Get(kConfigMap, "m")["data"]["state"], "a");
  world_->Delete(kConfigMap, "m");
}

TEST_F(TestCommand, NeedsNoControllerManager) {
  RealWorld world;
  const Finished run = RunText(ScenarioText("s", R"(
  - apply:
      objects:
      - {apiVersion: v1, kind: Node, metadata: {name: n1}}
      - {apiVersion: v1, kind: Namespace, metadata: {name: default}}
      - {apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop},
         spec: {nodeName: n1, containers: [{name: app, image: web}]}}
  - expect: {kind: Pod, namespace: shop, match: {status: {phase: Running}}})"),
                               {"--kubeconfig", world.real().kubeconfig(), "--repeat", "3"});
  EXPECT_EQ(run.exit_code, 0) << run.out << run.err;
  EXPECT_TRUE(world.Get(kNamespace, "shop").is_null());
  EXPECT_TRUE(world.List(kPod).empty());
  EXPECT_EQ(world.List({"v1", "ServiceAccount"}).size(), 1);
}

}  // namespace
}  // namespace kstage::testing
