#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "cli/kstage.h"
#include "engine/crds.h"
#include "explain/explanation.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

constexpr std::string_view kMark =
    R"(steps: [{patch: {template: 'metadata: {labels: {mark: x}}'}}])";

std::string Text(const Value& object) { return "---\n" + ToYaml(object); }

// A Stage for pods that adds a label.
std::string Marker(const std::string& name, std::string_view fields) {
  return StageText(name, "Pod", fmt::format("{{{}, {}}}", fields, kMark));
}

std::string Web(std::string_view more = "metadata: {labels: {app: web}}") {
  return Text(Node("n")) + Text(Pod("web", "n", more));
}

Finished ExplainWeb(const std::string& input, std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"explain", "pod/web", "-f", "-"});
  return Kstage(flags, {.input = input});
}

Value StageIn(const Value& explanation, std::string_view name) {
  for (const Value& stage : explanation["stages"].items()) {
    if (stage["name"].str() == name) return stage;
  }
  throw std::runtime_error(fmt::format("no Stage {} in {}", name, ToJson(explanation)));
}

Value StageIn(const Finished& run, std::string_view name) {
  if (run.exit_code != 0) throw std::runtime_error(run.err);
  return StageIn(Json(run.out), name);
}

void ExpectContains(std::string_view text, std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) {
    EXPECT_TRUE(text.contains(part)) << part << " is not in\n" << text;
  }
}

// A reason why the Stage "it" does not mark the pod "web".
struct Reason {
  std::string name;
  std::string input;
  std::string verdict;
  std::string words;
  std::vector<std::string> flags;
};

void PrintTo(const Reason& reason, std::ostream* out) { *out << reason.name; }

std::string Needs(std::string_view entry) {
  return Marker("it", fmt::format("selector: {{matchExtraResources: [{}]}}", entry));
}

std::vector<Reason> ReasonsInTheSelector() {
  const std::string flag = Text(ConfigMap("flag"));
  return {
      {"WrongLabel", Web() + Marker("it", "selector: {matchLabels: {app: db}}"), "noMatch",
       R"(labels["app"] is "web")"},
      {"MissingAnnotation", Web() + Marker("it", "selector: {matchAnnotations: {go: now}}"),
       "noMatch", R"(annotations["go"] is unset)"},
      {"JqValue", Web() + Marker("it", R"(selector: {matchExpressions: [
         {key: '.spec.containers[].image', operator: In, values: [db]}]})"),
       "noMatch", R"(.spec.containers[].image is "app")"},
      {"OneOperandOfCel", Web() + Marker("it", R"(selector: {matchCEL: [{expression:
         "self.metadata.name == 'web' && size(self.spec.containers) > 1"}]})"),
       "noMatch", "size(self.spec.containers) is 1"},
      {"NoItemOfAList", Web() + Marker("it", R"(selector: {matchCEL: [{expression:
         'self.spec.containers.exists(c, c.image == "db")'}]})"),
       "noMatch", R"(self.spec.containers{image} is [{"image":"app"}])"},
      {"CelError", Web() + Marker("it", R"(selector: {matchCEL: [{expression:
         "int(self.metadata.labels.app) > 1"}]})"),
       "error", "web"},
      {"NoSelector", Web() + Marker("it", "weight: 1"), "noSelector", "ignored"},
      {"NoRelatedObject", Web() + Needs("{resourceRef: {kind: Secret}}"), "noMatch",
       "there is no such object at all"},
      {"RelatedObjectInAnotherNamespace",
       Web() + Text(ConfigMap("flag", "metadata: {namespace: other}")) +
           Needs("{resourceRef: {kind: ConfigMap}}"),
       "noMatch", "ConfigMap other/flag, which is outside namespace \"default\""},
      {"RelatedObjectNotLinked", Web() + flag + Needs(R"({resourceRef: {kind: ConfigMap},
         selector: {matchCEL: [{expression: self.metadata.name == target.metadata.name}]}})"),
       "noMatch", "ConfigMap default/flag, which fails self.metadata.name == target.metadata.name"},
      {"TooManyRelatedObjects",
       Web() + flag + Needs("{resourceRef: {kind: ConfigMap}, count: {max: 0}}"), "noMatch",
       "allows at most 0 matching ConfigMap, but finds 1"},
      {"KindNotServed", Web() + Needs("{resourceRef: {apiGroup: example.com/v1, kind: Widget}}"),
       "suspended", "Widget"},
  };
}

std::vector<Reason> ReasonsElsewhere() {
  const std::string it = Marker("it", "selector: {}");
  const auto rival = [](std::string_view fields) {
    return StageText("rival", "Pod", fmt::format("{{selector: {{}}, {}}}", fields));
  };
  const std::string slow = "delay: {durationMilliseconds: 3600000}, steps: [{delete: true}]";
  const auto patching = [](std::string_view patch) {
    return Web() + StageText("it", "Pod", fmt::format("{{selector: {{}}, steps: [{}]}}", patch));
  };
  return {
      {"Unbound", Text(Pod("web", "")) + it, "unmanaged", "not bound to a node"},
      {"NodeMissing", Text(Pod("web", "gone")) + it, "unmanaged", "\"gone\" does not exist"},
      {"NodeNotManaged", Web() + it, "unmanaged", "leave out node", {"--manage-single-node=m"}},
      {"Disregarded",
       Web() + it,
       "unmanaged",
       "--disregard-status",
       {"--disregard-status-with-label-selector=app=web"}},
      {"Held", Web() + it + rival("priority: 5"), "held", "\"rival\", which has priority 5"},
      {"HeldByASuspendedStage", Web() + it + StageText("rival", "Pod", R"({priority: 1, selector:
         {matchExtraResources: [{resourceRef: {apiGroup: example.com/v1, kind: Widget}}]}})"),
       "held", "is suspended"},
      {"Outranked", Web() + it + rival("priority: 2, " + slow), "outranked", "has priority 2"},
      {"Outweighed", Web() + it + rival("weight: 1, " + slow), "lostDraw", "no chance"},
      {"StillDelayed", Web() + Marker("it", "selector: {}, delay: {durationMilliseconds: 90000}"),
       "pending", "due in 1m0s"},
      {"TemplateFails", patching(R"({patch: {template: '{{ fail "no way" }}'}})"), "retrying",
       "no way"},
      {"StatusWithoutSubresource", patching("{patch: {template: 'status: {phase: Failed}'}}"),
       "resting", "without \"subresource: status\""},
      {"MisspeltFieldInPatch", patching("{patch: {template: 'metadata: {lables: {mark: x}}'}}"),
       "resting", "drops metadata.lables"},
  };
}

class WhyAStageDoesNotFire : public ::testing::TestWithParam<Reason> {};

TEST_P(WhyAStageDoesNotFire, IsNamed) {
  const Reason& reason = GetParam();
  std::vector<std::string> flags = reason.flags;
  flags.insert(flags.end(), {"-o", "json", "--at", "30s"});
  const Value stage = StageIn(ExplainWeb(reason.input, flags), "it");
  EXPECT_EQ(stage["verdict"].str(), reason.verdict) << ToJson(stage);
  ExpectContains(stage["reason"].str(), {reason.words});

  flags = reason.flags;
  flags.insert(flags.end(), {"--at", "30s"});
  ExpectContains(ExplainWeb(reason.input, flags).out, {reason.words});

  flags = reason.flags;
  flags.insert(flags.begin(), {"simulate", "-f", "-", "--for", "30s", "-o", "json"});
  const Value end = Json(Kstage(flags, {.input = reason.input}).out);
  const auto is_pod = [](const Value& object) { return object["kind"] == "Pod"; };
  const auto pod = std::ranges::find_if(end["items"].items(), is_pod);
  ASSERT_NE(pod, end["items"].items().end());
  EXPECT_FALSE(ObjectView(*pod).labels().has("mark"));
}

INSTANTIATE_TEST_SUITE_P(Selector, WhyAStageDoesNotFire,
                         ::testing::ValuesIn(ReasonsInTheSelector()),
                         [](const auto& run) { return run.param.name; });
INSTANTIATE_TEST_SUITE_P(Elsewhere, WhyAStageDoesNotFire, ::testing::ValuesIn(ReasonsElsewhere()),
                         [](const auto& run) { return run.param.name; });

TEST(Explain, ShowsTheDrawTheDelayAndTheWrite) {
  const std::string input = Web("metadata: {labels: {mark: old}, annotations: {wait: 7s}}") +
                            Marker("rival", "selector: {}, weight: 1") +
                            Marker("it", R"(selector: {}, weight: 3, delay:
        {durationFrom: {expressionFrom: .metadata.annotations.wait},
         jitterDurationMilliseconds: 9000})");
  const Value stage = StageIn(ExplainWeb(input, {"-o", "json"}), "it");
  EXPECT_EQ(stage["verdict"], "mayFire");
  EXPECT_EQ(stage["draw"], Yaml("[{stage: it, chance: 0.75, weight: 3}, "
                                "{stage: rival, chance: 0.25, weight: 1}]"));
  EXPECT_EQ(stage["delay"].Without("source"), Yaml("{min: 7s, max: 9s}"));
  EXPECT_EQ(stage["writes"].at(0)["changes"],
            Yaml("[{path: metadata.labels.mark, before: old, after: x}]"));
  ExpectContains(ExplainWeb(input).out,
                 {"draw: it 75% (weight 3), rival 25% (weight 1)", "delay: 7s to 9s",
                  R"(durationFrom: .metadata.annotations.wait is "7s")",
                  R"(~ metadata.labels.mark: "old" → "x")"});
}

TEST(Explain, AFieldThatASchemaPrunesShowsAndIsLoggedOnce) {
  const std::string input = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Thing, plural: things}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties:
      {spec: {type: object, properties: {size: {type: integer}}}}}}}
---
{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, spec: {size: 1}}
---
{apiVersion: example.com/v1, kind: Thing, metadata: {name: b}, spec: {size: 1}}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: grow}
spec:
  resourceRef: {apiGroup: example.com/v1, kind: Thing}
  selector: {}
  steps: [{patch: {template: 'spec: {szie: 2}'}}]
)";
  ExpectContains(Kstage({"explain", "thing/a", "-f", "-"}, {.input = input}).out,
                 {"the server drops spec.szie"});
  const std::string log = Kstage({"simulate", "-f", "-"}, {.input = input}).err;
  ExpectContains(
      log, {R"(Stage "grow" on Thing default/a wrote Thing spec.szie, which the server dropped)"});
  EXPECT_EQ(log.find("spec.szie"), log.rfind("spec.szie"));
}

TEST(Explain, ShowsAnEntrysIndexItsMembersAndItsNearMisses) {
  std::string input = Web() + Needs(R"({name: flags, resourceRef: {kind: ConfigMap}, selector:
    {matchCEL: [{expression: "self.data.pod == target.metadata.name && self.data.state == 'up'"}]}})");
  input += Text(ConfigMap("member", "data: {pod: web, state: up}"));
  input += Text(ConfigMap("sleeper", "data: {pod: web, state: down}"));
  for (int i = 0; i < 20; ++i) {
    input += Text(ConfigMap(fmt::format("other{}", i), "data: {pod: db, state: up}"));
  }
  const Value entry = StageIn(ExplainWeb(input, {"-o", "json"}), "it")["entries"].at(0);
  EXPECT_EQ(entry["matched"], Yaml("[ConfigMap default/member]"));
  EXPECT_EQ(entry["index"]["returned"], 1);
  EXPECT_EQ(entry["index"]["scans"], false);
  EXPECT_EQ(entry["objects"], 22);
  EXPECT_EQ(entry["nearMisses"].size(), 3);
  EXPECT_EQ(entry["nearMisses"].at(0)["object"], "ConfigMap default/sleeper");
  ExpectContains(ExplainWeb(input).out,
                 {"extra.flags", "it gave 1 of 22", "near miss", R"(self.data.state is "down")"});
}

TEST(Explain, NoStageHasRunUnlessATimeIsGiven) {
  EXPECT_EQ(StageIn(ExplainWeb(Web(), {"-o", "json"}), "pod-ready")["verdict"], "fires");
  EXPECT_EQ(StageIn(ExplainWeb(Web(), {"-o", "json", "--at", "0s"}), "pod-ready")["verdict"],
            "noMatch");
}

TEST(Explain, KnowsThePodsOfStandIns) {
  const std::string input =
      R"({apiVersion: apps/v1, kind: StatefulSet, metadata: {name: web}, spec: {
    selector: {matchLabels: {app: web}},
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}})";
  ExpectContains(ExplainWeb(input, {"--nodes", "1"}).err, {"web-0"});
  const Finished run =
      Kstage({"explain", "pod/web-0", "-f", "-", "--nodes", "1", "--at", "10s"}, {.input = input});
  ExpectContains(run.out, {R"(self.status.phase is "Running")"});
}

TEST(Explain, ObjectTextStaysText) {
  const std::string nasty = "\x1b[2J\x07\x7f\u009b\r\nforged: fires";
  const std::string input =
      Text(Node("n")) + Text(Pod("web", "n").WithPath({"metadata", "annotations", "a"}, nasty)) +
      Marker("label", "selector: {matchAnnotations: {a: b}}") +
      StageText("copy", "Pod", R"({selector: {}, steps: [{patch: {template:
        '{{ fail .metadata.annotations.a }}'}}]})");
  for (const char* format : {"text", "json"}) {
    const Finished run = ExplainWeb(input, {"-o", format, "--at", "1s"});
    ASSERT_EQ(run.exit_code, 0) << run.err;
    ExpectContains(run.out, {"[2J"});
    EXPECT_FALSE(run.out.contains("\nforged") || run.out.contains("  forged")) << run.out;
    for (const char* control : {"\x1b", "\x07", "\x7f", "\u009b", "\r"}) {
      EXPECT_FALSE((run.out + run.err).contains(control)) << run.out << run.err;
    }
  }
  const Value clause = StageIn(ExplainWeb(input, {"-o", "json"}), "label")["clauses"].at(0);
  EXPECT_EQ(clause["values"].at(0)["value"].str(), nasty);
}

TEST(Explain, TakesKindsAsKubectlDoes) {
  const std::string input = Web() + Text(Yaml(R"({apiVersion: example.com/v1, kind: Widget,
    metadata: {name: w, namespace: shop}})"));
  for (const auto& [object, heading] :
       std::map<std::string, std::string>{{"po/web", "Pod default/web"},
                                          {"Pods/web", "Pod default/web"},
                                          {"node/n", "Node n"},
                                          {"widgets.example.com/w", "Widget shop/w"}}) {
    const Finished run =
        Kstage({"explain", "-n", object.contains("widget") ? "shop" : "default", "-f", "-", object},
               {.input = input});
    EXPECT_TRUE(run.out.starts_with(heading)) << run.out << run.err;
  }
}

TEST(Explain, BadInputGetsAClearError) {
  const std::string input = Web() + Text(Pod("far", "n", "metadata: {namespace: other}")) +
                            StageText("end", "Pod", R"({selector: {matchLabels: {app: web}},
    delay: {durationMilliseconds: 5000}, steps: [{delete: true}]})");
  struct Case {
    std::vector<std::string> flags;
    int exit_code;
    std::string words;
  };
  for (auto [flags, exit_code, words] : std::vector<Case>{
           {{"web", "-f", "-"}, 2, "is not KIND/NAME"},
           {{"pod/web"}, 2, "one of -f and --kubeconfig"},
           {{"pod/web", "-f", "-", "--kubeconfig", "absent"}, 2, "one of -f and --kubeconfig"},
           {{"pod/web", "--kubeconfig", "absent", "--at", "1s"}, 2, "--at needs -f"},
           {{"pod/web", "--kubeconfig", "absent"}, 1, "absent"},
           {{"depolyment/web", "-f", "-"}, 1, "did you mean \"deployment\"?"},
           {{"pod/wbe", "-f", "-"}, 1, "did you mean \"web\"?"},
           {{"pod/far", "-f", "-"}, 1, "did you mean -n other?"},
           {{"pod/web", "-f", "-", "--at", "1m"}, 1, "was removed at 5s"}}) {
    flags.insert(flags.begin(), "explain");
    const Finished run = Kstage(flags, {.input = input});
    EXPECT_EQ(run.exit_code, exit_code) << words;
    EXPECT_EQ(run.out, "");
    ExpectContains(run.err, {words});
  }
}

TEST(Explain, LeavesARunningEngineAsItWas) {
  const auto run = [](bool explaining) {
    EmbeddedWorld w({});
    w.Apply(Node("n"));
    const std::vector<Value> pods{w.Apply(Pod("a", "n")), w.Apply(Pod("b", "n"))};
    w.Start(Marker("faulty", "selector: {matchCEL: [{expression: int(self.metadata.name) > 0}]}") +
            StageText("address", "Pod", R"({selector: {matchExpressions: [
              {key: .status.podIP, operator: DoesNotExist}]},
              delay: {durationMilliseconds: 2000, jitterDurationMilliseconds: 9000},
              steps: [{patch: {subresource: status, template: 'status: {podIP: {{ PodIP }}}'}}]})"));
    for (int second = 0; second < 12; ++second) {
      w.RunFor(1s);
      for (size_t i = 0; explaining && i < pods.size(); ++i) {
        EXPECT_EQ(Explain(w.engine(), pods[(i + second) % 2])["stages"].size(), 2);
      }
    }
    EXPECT_EQ(w.Firings("address"), 2);
    return Value::Array({Value::Array(w.cluster().Objects()), w.log(),
                         w.Metric(R"(kstage_stage_evaluation_errors_total{stage="faulty"})")});
  };
  EXPECT_EQ(run(true), run(false));
}

// The verbs that the API server has heard from a user, by its own record.
std::map<std::string, int> VerbsOf(std::string_view user, const std::filesystem::path& audit_log) {
  std::string log = Contents(audit_log);
  log.erase(log.rfind('\n') + 1);
  std::map<std::string, int> verbs;
  for (const YamlDocument& line : Must(ParseYamlStream(log))) {
    if (line.value["user"]["username"].str() == user)
      ++verbs[std::string(line.value["verb"].str())];
  }
  return verbs;
}

TEST(Explain, OnlyReadsARealCluster) {
  const ScratchFolder folder;
  const std::string policy =
      folder.Write("policy.yaml", ToYaml(Yaml(R"({apiVersion: audit.k8s.io/v1,
    kind: Policy, rules: [{level: Metadata, users: [reader]}]})")));
  const std::string audit_log = folder.path() / "audit.log";
  RealWorld w(
      {.extra_flags = {{PlaneComponent::kApiServer,
                        {"--audit-policy-file=" + policy, "--audit-log-path=" + audit_log}}}});
  const std::string kubeconfig = Must(w.real().plane().AddUser("reader", {"system:masters"}));
  w.InstallCrds(Crds());
  w.Apply(Node("n"));
  w.Apply(Pod("web", "n"));
  w.Apply(ConfigMap("flag"));
  w.Apply(Yaml(StageText("loud", "Pod", R"({
    selector: {matchExtraResources: [{resourceRef: {kind: ConfigMap}}]},
    steps: [{event: {type: Normal, reason: Seen}}, {delete: true}]})")));
  w.Apply(Yaml(Marker("broken", "selector: {matchCEL: [{expression: self.status.phse == ''}]}")));
  const auto explain = [&](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"explain", "pod/web", "--kubeconfig", kubeconfig, "-o", "json",
                                 "--node-lease-duration-seconds=40"});
    return Kstage(flags);
  };

  const Finished of_cluster = explain({});
  EXPECT_EQ(StageIn(of_cluster, "loud")["verdict"], "fires");
  EXPECT_EQ(StageIn(of_cluster, "loud")["writes"].size(), 2);
  EXPECT_EQ(StageIn(of_cluster, "broken")["verdict"], "invalid");
  const Finished of_pack = explain({"--pack", "fast"});
  EXPECT_EQ(StageIn(of_pack, "pod-ready")["verdict"], "fires");
  ExpectContains(of_pack.err, {"left out without --enable-crds Stage"});
  const Finished of_both = explain({"--pack", "fast", "--enable-crds", "Stage"});
  EXPECT_EQ(StageIn(of_both, "pod-ready")["verdict"], "fires");
  EXPECT_EQ(StageIn(of_both, "loud")["verdict"], "fires");

  w.real().Kubectl({"create", "clusterrole", "pods", "--verb=get,list,watch", "--resource=pods"});
  w.real().Kubectl({"create", "clusterrolebinding", "pods", "--clusterrole=pods", "--user=guest"});
  const std::string guest = Must(w.real().plane().AddUser("guest"));
  Finished limited;
  ASSERT_TRUE(w.Eventually([&] {
    limited = Kstage({"explain", "pod/web", "--kubeconfig", guest});
    return limited.exit_code == 0 && !limited.out.contains("pod-ready: suspended");
  })) << limited.err;
  ExpectContains(limited.out, {"nodes cannot be read"});
  ExpectContains(limited.err, {"the cluster's Stages are left out: "});

  std::map<std::string, int> verbs = VerbsOf("reader", audit_log);
  EXPECT_GT(verbs["list"], 0);
  for (const char* read : {"get", "list", "watch"}) verbs.erase(read);
  EXPECT_EQ(verbs, (std::map<std::string, int>()));
}

}  // namespace
}  // namespace kstage::testing
