#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "controllers/integration/api.h"
#include "controllers/integration/definition.h"
#include "schema/catalog.h"
#include "support/files.h"
#include "world/crashes.h"
#include "world/end_state.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

using camel::kIntegration;
using camel::kKit;

EngineSetup WithBuilder() {
  return {.packs = {"fast", "camel-builder"}, .controllers = {"integration"}};
}

void Start(World& w, const EngineSetup& setup = WithBuilder()) {
  w.InstallCrds(World::Configured(setup).crds);
  w.Start(setup);
}

Value Integration(const std::string& name, std::string_view more = "") {
  return Yaml(fmt::format(R"({{apiVersion: camel.apache.org/v1, kind: Integration,
      metadata: {{name: {}, namespace: default}},
      spec: {{flows: [{{from: {{uri: 'timer:t?period=1000', steps: [{{to: 'log:info'}}]}}}}], {}}}}})",
                          name, more));
}

// No Stage plays it, as its node does not exist.
Value PodOf(const std::string& integration, const std::string& name) {
  return Pod(
      name, "elsewhere",
      fmt::format("metadata: {{labels: {{camel.apache.org/integration: {}}}}}", integration));
}

double Reconciles(World& w) {
  return w.Metric(R"(kstage_reconciles_total{controller="Integrations"})");
}

TEST(IntegrationController, OnePodsChangeReadsOnlyItsOwnAmongTwoThousand) {
  EmbeddedWorld w({});
  Start(w);
  for (int i = 0; i < 2000; ++i) {
    const std::string name = fmt::format("it{}", i);
    Must(w.cluster().Load(Integration(name)));
    for (const char* suffix : {"-a", "-b"}) Must(w.cluster().Load(PodOf(name, name + suffix)));
  }
  w.RunFor(10s);
  ASSERT_EQ(w.cluster().Objects(kDeployment).size(), 2000);
  EXPECT_EQ(w.List(kKit).size(), 1);

  const double reconciles = Reconciles(w);
  const double read = w.Metric("kstage_integration_pods_read_total");
  const int64_t writes = w.connection().writes();
  w.Apply(Pod("unlabelled", "elsewhere"));
  w.Patch(kPod, "it7-a", "status: {podIP: 10.0.0.7}", "status");
  w.Apply(
      Yaml("{apiVersion: camel.apache.org/v1, kind: IntegrationPlatform, metadata: {name: late}}"));
  w.Apply(
      Yaml("{apiVersion: camel.apache.org/v1, kind: IntegrationKit, metadata: {name: k}, spec: "
           "{image: i}}"));
  w.RunFor(1s);
  EXPECT_EQ(Reconciles(w), reconciles) << "none of these concerns a running Integration";

  w.Patch(kPod, "it7-a", "status: {phase: Failed}", "status");
  w.RunFor(1s);
  EXPECT_EQ(w.Get(kIntegration, "it7")["status"]["replicas"], 1);
  EXPECT_EQ(Reconciles(w) - reconciles, 2) << "for the pod, and for the new status";
  EXPECT_EQ(w.Metric("kstage_integration_pods_read_total") - read, 4);
  EXPECT_EQ(w.connection().writes() - writes, 4) << "the platform twice, the kit, and the count";
}

TEST(IntegrationController, AConvergedClusterGetsNoWritesEvenFromANewEngine) {
  EmbeddedWorld w;
  Start(w);
  w.ApplyFile("examples/camel/integrations.yaml");
  w.Apply(Integration("odd", R"(traits: {container: {limitCPU: '0.50'}, environment: {vars: [A=]},
                                         service: {enabled: true, auto: false}})"));
  w.Apply(Integration("invalid", "traits: {container: {port: 0}}"));
  w.Apply(Integration("foreign").WithPath({"metadata", "annotations", camel::kOperatorAnnotation},
                                          "other"));
  w.RunFor(1min);
  EXPECT_EQ(w.List(kDeployment).size(), 2);
  EXPECT_FALSE(w.Get(kIntegration, "foreign").has("status"));
  const int64_t settled = w.connection().writes();
  w.RunFor(1h);
  EXPECT_EQ(w.connection().writes(), settled);
  w.Start(WithBuilder());
  const int64_t restarted = w.connection().writes();
  w.RunFor(1min);
  EXPECT_EQ(w.connection().writes(), restarted);
  EXPECT_EQ(w.log(), "") << "Knative is not served, which is no cause for a warning";
}

TEST(IntegrationController, SettingsChooseTheOperatorItsNamespaceAndTheRuntime) {
  EmbeddedWorld w;
  EngineSetup setup = WithBuilder();
  setup.options =
      "{camelOperatorID: blue, camelOperatorNamespace: kube-system, camelRuntimeVersion: 1.9.0}";
  Start(w, setup);
  w.Apply(
      Integration("it").WithPath({"metadata", "annotations", camel::kOperatorAnnotation}, "blue"));
  ASSERT_TRUE(w.ReachesPhase(kIntegration, "it", "Running"));
  const Value status = w.Get(kIntegration, "it")["status"];
  EXPECT_EQ(status["integrationKit"]["namespace"], "kube-system");
  EXPECT_EQ(status["runtimeProvider"], "quarkus");
}

TEST(IntegrationController, KnativeIsNoticedWhenItIsInstalled) {
  EmbeddedWorld w;
  Start(w);
  w.RunFor(1min);
  EXPECT_TRUE(w.engine().health().missing.empty()) << "it is ready without Knative";
  w.ApplyFile("tests/scenarios/integration/knative-crd.yaml");
  w.RunFor(10s);
  w.Apply(Integration("it", "traits: {knative-service: {enabled: true}}"));
  ASSERT_TRUE(w.ReachesPhase(kIntegration, "it", "Running"));
  EXPECT_EQ(w.List(camel::kKnativeService).size(), 1);
}

TEST(IntegrationController, AStageThatNeedsKnativeStillMissesIt) {
  EmbeddedWorld w;
  EngineSetup setup = WithBuilder();
  setup.text = StageText("s", "ConfigMap", R"(
selector: {matchExtraResources: [{resourceRef: {apiGroup: serving.knative.dev/v1, kind: Service}}]}
steps: [{delete: true}])");
  Start(w, setup);
  w.RunFor(1min);
  EXPECT_EQ(w.engine().health().missing.size(), 1);
}

TEST(IntegrationController, AsksForNothingBeyondItsRules) {
  EmbeddedWorld w;
  const Value rules = Yaml(camel::Definition().rules);
  int checked = 0;
  w.refuse = [&](const ApiCall& call) -> std::optional<ApiError> {
    if (call.request == nullptr) return std::nullopt;
    const Request& request = *call.request;
    using enum Request::Verb;
    const std::map<Request::Verb, Value> verbs{
        {kGet, "get"}, {kCreate, "create"}, {kPatch, "patch"}, {kDelete, "delete"}};
    const Value resource =
        request.resource->plural + (request.subresource.empty() ? "" : "/" + request.subresource);
    const Value group = GroupOf(call.api_version);
    ++checked;
    EXPECT_TRUE(std::ranges::any_of(rules.items(), [&](const Value& rule) {
      return rule["apiGroups"].at(0) == group &&
             std::ranges::contains(rule["resources"].items(), resource) &&
             std::ranges::contains(rule["verbs"].items(), verbs.at(request.verb));
    })) << resource.str();
    return std::nullopt;
  };
  Start(w);
  w.Apply(
      Yaml("{apiVersion: camel.apache.org/v1, kind: IntegrationPlatform, metadata: {name: p}}"));
  w.Apply(Integration("it", "traits: {service: {enabled: true, auto: false}}"));
  ASSERT_TRUE(w.ReachesPhase(kIntegration, "it", "Running"));
  w.Patch(kIntegration, "it", "spec: {traits: {service: null, cron: {schedule: '@daily'}}}");
  w.RunFor(1min);
  EXPECT_TRUE(w.List(kDeployment).empty());
  EXPECT_GT(checked, 20);
}

TEST(IntegrationController, ARefusedChildIsAnErrorUntilTheServerTakesIt) {
  EmbeddedWorld w;
  w.refuse = [](const ApiCall& call) -> std::optional<ApiError> {
    if (!call.is_write() || call.request->resource->kind != "Deployment") return std::nullopt;
    return ApiError{.code = 403, .reason = "Forbidden", .message = "exceeded quota"};
  };
  Start(w);
  w.Apply(Integration("it"));
  ASSERT_TRUE(w.ReachesPhase(kIntegration, "it", "Error"));
  const Value refused = w.Get(kIntegration, "it");
  EXPECT_EQ(ObjectView(refused).readiness().message(),
            "the API server refused Deployment default/it: exceeded quota");

  const size_t tries = w.Writes("Deployment").size();
  w.Start(WithBuilder());
  w.RunFor(5min);
  EXPECT_EQ(w.Get(kIntegration, "it"), refused) << "neither a new engine nor a retry changes it";
  EXPECT_LE(w.Writes("Deployment").size() - tries, 11);

  w.refuse = nullptr;
  w.RunFor(1min);
  const Value taken = w.Get(kIntegration, "it");
  EXPECT_EQ(taken["status"]["phase"], "Running");
  EXPECT_EQ(ObjectView(taken).readiness().reason(), "DeploymentProgressing");
}

TEST(IntegrationController, ARefusedKitIsNamedInItsCondition) {
  EmbeddedWorld w;
  w.refuse = [](const ApiCall& call) -> std::optional<ApiError> {
    if (!call.is_write() || call.request->resource->kind != kKit.kind) return std::nullopt;
    return ApiError{.code = 403, .reason = "Forbidden", .message = "exceeded quota"};
  };
  Start(w);
  w.Apply(Integration("it"));
  w.RunFor(1min);
  const Value it = w.Get(kIntegration, "it");
  EXPECT_TRUE(
      ObjectView(it).condition("IntegrationKitAvailable").message().ends_with("exceeded quota"));
  w.refuse = nullptr;
  EXPECT_TRUE(w.ReachesPhase(kIntegration, "it", "Running"));
}

TEST(IntegrationController, NativeKitsAreSharedOnlyForTheSameJava) {
  EmbeddedWorld w;
  Start(w);
  for (const auto& [name, code] :
       {std::pair("a", "one"), std::pair("b", "two"), std::pair("c", "one")}) {
    w.Apply(Integration(name, fmt::format("sources: [{{name: R.java, content: {}}}], traits: "
                                          "{{quarkus: {{buildMode: [native]}}}}",
                                          code)));
  }
  w.RunFor(1min);
  const auto image = [&](const char* name) { return w.Get(kIntegration, name)["status"]["image"]; };
  EXPECT_EQ(w.List(kKit).size(), 2);
  EXPECT_NE(image("a"), image("b"));
  EXPECT_EQ(image("a"), image("c"));
}

TEST(IntegrationController, OpenShiftChoosesTheUserOfAPod) {
  EmbeddedWorld w;
  Must(w.cluster().Load(
      Yaml("{apiVersion: image.openshift.io/v1, kind: ImageStream, metadata: {name: i}}")));
  Start(w);
  w.Apply(Integration("it"));
  ASSERT_TRUE(w.ReachesPhase(kIntegration, "it", "Running"));
  const Value security = w.Get(kDeployment, "it")["spec"]["template"]["spec"]["securityContext"];
  EXPECT_EQ(security["runAsNonRoot"], true);
  EXPECT_FALSE(security.has("runAsUser"));
}

TEST(IntegrationController, WhatTheFirstReleaseMadeGoesOnRunning) {
  EmbeddedWorld w;
  w.InstallCrds(World::Configured(WithBuilder()).crds);
  const std::string dump = Contents("tests/controllers/integration/first_release.yaml");
  for (const std::string_view document : absl::StrSplit(dump, "\n---\n"))
    Must(w.cluster().Load(Yaml(document)));
  const Value before = w.Get(kIntegration, "ticker")["status"];
  const auto pod = [&] { return w.Get(kDeployment, "ticker")["spec"]["template"]["spec"]; };

  w.Start(EngineSetup{.controllers = {"integration"}});
  w.RunFor(1min);
  const Value after = w.Get(kIntegration, "ticker")["status"];
  for (const char* field : {"phase", "digest", "image", "integrationKit", "lastInitTimestamp"}) {
    EXPECT_EQ(after[field], before[field]) << field << " needs no builder";
  }
  EXPECT_TRUE(
      ConditionView::In(after["conditions"], "LeftOut").message().contains("earlier kstage"));
  EXPECT_EQ(w.Writes("Deployment").size(), 1) << "its pods roll once";
  EXPECT_EQ(pod()["containers"].at(0)["command"], Yaml("[start]"));
  EXPECT_FALSE(pod()["securityContext"].has("runAsUser"));
  w.Patch(kIntegration, "ticker", "spec: {replicas: 2}");
  EXPECT_TRUE(w.Eventually([&] { return w.Get(kDeployment, "ticker")["spec"]["replicas"] == 2; }));

  w.Start(WithBuilder());
  EXPECT_TRUE(w.ReachesPhase(kIntegration, "failed", "Running")) << "on a kit with today's list";
  w.Patch(kIntegration, "ticker", "spec: {dependencies: null}");
  w.RunFor(1min);
  EXPECT_NE(pod()["containers"].at(0)["image"], before["image"]);
  EXPECT_EQ(pod()["securityContext"]["runAsUser"], 1000);
  EXPECT_EQ(w.List(kKit).size(), 4);
}

void Churn(World& w, Random& random) {
  const std::string name = fmt::format("p{}", random.Below(12));
  const std::string owner = fmt::format("it{}", random.Below(4));
  const std::vector<Value> pods = w.List(kPod);
  if (std::ranges::none_of(pods,
                           [&](const Value& pod) { return pod["metadata"]["name"] == name; })) {
    w.Apply(PodOf(owner, name));
    return;
  }
  constexpr std::array kPhases{"Pending", "Running", "Running", "Succeeded", "Failed", "Unknown"};
  const uint64_t choice = random.Below(6);
  if (choice == 0) return w.Delete(kPod, name);
  if (choice == 1) return w.Patch(kPod, name, "metadata: {labels: null}");
  if (choice == 2)
    return w.Patch(
        kPod, name,
        fmt::format("metadata: {{labels: {{camel.apache.org/integration: {}}}}}", owner));
  w.Patch(kPod, name, fmt::format("status: {{phase: {}}}", kPhases[random.Below(kPhases.size())]),
          "status");
}

int64_t CountByHand(World& w, const Value& name) {
  return std::ranges::count_if(w.List(kPod), [&](const Value& object) {
    const ObjectView pod(object);
    const Value& phase = pod.status()["phase"];
    return pod.labels()[camel::kIntegrationLabel] == name &&
           (phase == "Pending" || (phase == "Running" && !pod.terminating()));
  });
}

TEST(IntegrationController, CountsReplicasAsTheExampleStageDoes) {
  EngineSetup setup = WithBuilder();
  setup.paths = {"examples/camel/count-replicas.yaml"};
  int64_t most = 0;
  for (uint64_t seed = 1; seed <= 10; ++seed) {
    EmbeddedWorld w(Lagging(), seed);
    Start(w, setup);
    w.Apply(Integration("it0"));
    w.Apply(Integration("it1", "traits: {cron: {schedule: '* * * * *'}}"));
    w.Apply(Integration("it2", "traits: {container: {port: 0}}"));
    Random random(seed);
    for (int round = 0; round < 20; ++round) {
      for (uint64_t n = random.Below(10); n > 0; --n) {
        Churn(w, random);
        w.RunFor(random.Between(0s, 300ms));
      }
      w.RunFor(20s);
      for (const Value& it : w.List(kIntegration)) {
        const int64_t count = CountByHand(w, it["metadata"]["name"]);
        most = std::max(most, count);
        ASSERT_EQ(it["status"]["replicas"], count) << "seed " << seed;
        ASSERT_EQ(it["metadata"]["labels"]["example.com/replicas"], std::to_string(count))
            << "seed " << seed;
      }
    }
  }
  EXPECT_GE(most, 3);
}

// Those of racing: times, identities, who came first, and the hashes that cover them.
const Accidents kAccidents{
    .keys = {"time", "kstage.dev/applied", "camel.apache.org/created.by.kind",
             "camel.apache.org/created.by.name", "camel.apache.org/created.by.namespace",
             "camel.apache.org/created.by.version"},
    .order_of_lists = true};

// Kits are built, shared and failed; then one Integration scales, and one becomes a CronJob.
Value Story(Crash& crash) {
  EmbeddedWorld w;
  Start(w);
  crash.Arm(w, WithBuilder());
  w.Apply(
      Yaml("{apiVersion: camel.apache.org/v1, kind: IntegrationPlatform, metadata: {name: p}}"));
  w.RunFor(10s);
  w.Apply(Integration("plain"));
  w.Apply(Integration("native", "traits: {quarkus: {buildMode: [jvm, native]}}"));
  w.Apply(Integration("broken", "dependencies: [missing]"));
  w.RunFor(1min);
  w.Apply(PodOf("native", "pod"));
  w.Patch(kIntegration, "native", "spec: {replicas: 2}");
  w.Patch(kIntegration, "plain", "spec: {traits: {cron: {schedule: '* * * * *'}}}");
  w.RunFor(1min);
  EXPECT_EQ(w.List(kKit).size(), 3);
  EXPECT_EQ(w.List(kDeployment).size(), 1);
  std::vector<Value> objects;
  for (const KindRef& kind :
       {kIntegration, kKit, camel::kPlatform, kDeployment, kCronJob, kConfigMap}) {
    objects.append_range(w.List(kind));
  }
  return kAccidents.RemovedFrom(Value::Array(objects));
}

TEST(IntegrationController, ACrashAtAnyWriteEndsInTheSameState) {
  ExpectCrashesToChangeNothing(Story, 50);
}

TEST(IntegrationController, UpstreamsSamplesRunUnderEachSetOfCrds) {
  KSTAGE_NEEDS_CORPUS();
  for (const std::string crds : {"", "camel-k/crd", "camel-k/crd-seed"}) {
    EmbeddedWorld w;
    EngineSetup setup = WithBuilder();
    if (!crds.empty()) setup.paths = {Corpus(crds)};
    Start(w, setup);
    w.Apply(Yaml("{apiVersion: v1, kind: Namespace, metadata: {name: kafka}}"));
    size_t integrations = 4;
    for (const auto& file : std::filesystem::directory_iterator(Corpus("camel-k/samples"))) {
      // The older CRD itself refuses this one's traits.
      const bool too_new =
          crds.ends_with("seed") && file.path().stem().string().starts_with("keda");
      if (too_new) {
        --integrations;
      } else {
        w.ApplyFile(file.path());
      }
    }
    w.RunFor(1min);
    EXPECT_EQ(w.List(kDeployment).size(), integrations) << crds;
    for (const Value& it : w.List(kIntegration))
      EXPECT_EQ(it["status"]["phase"], "Running") << crds;
    for (const Value& kit : w.List(kKit)) EXPECT_EQ(kit["status"]["phase"], "Ready") << crds;
    const int64_t settled = w.connection().writes();
    w.RunFor(10min);
    EXPECT_EQ(w.connection().writes(), settled) << crds;
  }
}

std::vector<std::string> Words(const std::string& text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \n"), absl::SkipEmpty());
}

TEST(IntegrationOnARealCluster, KubectlScalesAndListsIt) {
  RealWorld w;
  Start(w);
  w.Apply(Integration("hello", "traits: {container: {limitCPU: '0.50'}}"));
  w.Apply(PodOf("hello", "pod"));
  ASSERT_TRUE(w.ReachesPhase(kIntegration, "hello", "Running"));
  w.real().Kubectl({"scale", "integration", "hello", "--replicas=3"});
  ASSERT_TRUE(w.Eventually([&] { return w.Get(kDeployment, "hello")["spec"]["replicas"] == 3; }));
  const Value scale =
      Json(w.real().Kubectl({"get", "it", "hello", "--subresource=scale", "-ojson"}));
  EXPECT_EQ(scale["status"], Yaml("{replicas: 1, selector: camel.apache.org/integration=hello}"));

  const std::string kit(w.List(kKit).front()["metadata"]["name"].str());
  EXPECT_EQ(Words(w.real().Kubectl({"get", "it"})),
            Words("NAME PHASE READY RUNTIME PROVIDER RUNTIME VERSION CATALOG VERSION KIT REPLICAS "
                  "hello Running False plain-quarkus 3.33.2 " +
                  kit + " 1"));
  EXPECT_TRUE(std::ranges::contains(Words(w.real().Kubectl({"get", "ik"})), "fast-jar"));

  // The server refuses Recreate while anything is left of the rolling update.
  w.Patch(kIntegration, "hello", "spec: {traits: {deployment: {strategy: Recreate}}}");
  EXPECT_TRUE(w.Eventually(
      [&] { return w.Get(kDeployment, "hello")["spec"]["strategy"]["type"] == "Recreate"; }));
  EXPECT_EQ(w.log(), "");

  // What a real server adds to the children is no reason for a new engine to write.
  const auto settled = [&] {
    return w.Metric("kstage_integration_pods_read_total") > 0 && w.engine().runtime().idle();
  };
  ASSERT_TRUE(w.Eventually(
      [&] { return ObjectView(w.Get(kIntegration, "hello")).readiness().exists() && settled(); }));
  w.Start(WithBuilder());
  ASSERT_TRUE(w.Eventually(settled));
  EXPECT_EQ(w.Metric("kstage_write_duration_seconds_count"), 0);
}

}  // namespace
}  // namespace kstage::testing
