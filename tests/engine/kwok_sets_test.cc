// KWOK's shipped Stages and the two proposed ones, unchanged, from the corpus.
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "world/world.h"

namespace kstage::testing {
namespace {

std::string Set(std::string_view name) { return Corpus("kwok/kustomize/stage") / name; }

Value ConditionOf(World& w, const KindRef& kind, std::string_view name, std::string_view type) {
  return ObjectView(w.Get(kind, name)).condition(type).value();
}

std::vector<std::string> FiredOn(const World& w, std::string_view name) {
  std::vector<std::string> stages;
  for (const World::Fired& fired : w.fired()) {
    if (fired.name == name) stages.push_back(fired.stage);
  }
  return stages;
}

constexpr std::string_view kOwnedByJob =
    "ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job, uid: job}]";

class KwokSets : public OnBothClusters {
 protected:
  void SetUp() override { KSTAGE_NEEDS_CORPUS(); }

  // The pod needs a live owner where there is a garbage collector.
  void ApplyJobPod(const std::string& name, std::string_view spec = "{}") {
    const Value job =
        world().Apply(Yaml(R"({apiVersion: batch/v1, kind: Job, metadata: {name: job}, spec: {
      template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}})"));
    const Value owner =
        Yaml(kOwnedByJob)["ownerReferences"].at(0).With("uid", ObjectView(job).uid());
    world().Apply(Pod(name, "n", fmt::format("spec: {}", spec))
                      .WithPath({"metadata", "ownerReferences"}, Value::Array({owner})));
  }
};
KSTAGE_ON_BOTH_CLUSTERS(KwokSets);

TEST_P(KwokSets, GeneralTakesAPodThroughItsLife) {
  World& w = world();
  w.Apply(Node("n"));
  ApplyJobPod("job", "{initContainers: [{name: init, image: init}]}");
  w.Apply(Pod("steered", "n", R"(metadata: {annotations: {
    pod-create.stage.kwok.x-k8s.io/delay: 1h, pod-create.stage.kwok.x-k8s.io/jitter-delay: 1h}})"));
  w.Apply(Pod("plain", "n"));
  w.Start({.paths = {Set("node/fast"), Set("pod/general")}});
  ASSERT_TRUE(w.ReachesPhase(kPod, "plain", "Running"));
  w.Delete(kPod, "plain");
  EXPECT_TRUE(
      w.Eventually([&] { return w.Firings("pod-delete") == 1 && w.Firings("pod-complete") == 1; }));

  EXPECT_EQ(FiredOn(w, "job"), (std::vector<std::string>{"pod-create", "pod-init-container-running",
                                                         "pod-init-container-completed",
                                                         "pod-ready", "pod-complete"}));
  EXPECT_EQ(w.Get(kPod, "job")["status"]["phase"], "Succeeded");
  EXPECT_TRUE(w.Get(kPod, "plain").is_null());
  EXPECT_TRUE(FiredOn(w, "steered").empty());
  const auto created = [](const Value& event) {
    return event["reason"] == "Created" && event["source"]["component"] == "kwok_controller";
  };
  EXPECT_EQ(std::ranges::count_if(w.List(kEvent), created), 2);
  EXPECT_EQ(w.log(), "");
}

TEST_P(KwokSets, ChaosFailsWhatIsLabelled) {
  World& w = world();
  w.Apply(Node("n"));
  w.Apply(Node("sick", R"(metadata: {labels: {node-not-ready.stage.kwok.x-k8s.io: 'true'},
    annotations: {node-not-ready.stage.kwok.x-k8s.io/type: DiskPressure}})"));
  w.Apply(Pod("healthy", "n"));
  w.Apply(Pod("crash", "n",
              R"(metadata: {labels: {pod-container-running-failed.stage.kwok.x-k8s.io: 'true'},
    annotations: {pod-container-running-failed.stage.kwok.x-k8s.io/exit-code: '7'}})"));
  w.Apply(Pod("init", "n", R"({spec: {initContainers: [{name: init, image: init}]},
    metadata: {labels: {pod-init-container-running-failed.stage.kwok.x-k8s.io: 'true'}}})"));
  w.Start({.paths = {Set("fast"), Set("node/chaos"), Set("pod/chaos")}});

  ASSERT_TRUE(w.ReachesPhase(kPod, "crash", "Failed"));
  ASSERT_TRUE(w.ReachesPhase(kPod, "init", "Failed"));
  const auto ended = [&](const char* pod, const char* list) {
    return w.Get(kPod, pod)["status"][list].at(0)["state"]["terminated"];
  };
  EXPECT_EQ(ended("crash", "containerStatuses")["exitCode"], 7);
  EXPECT_EQ(ended("init", "initContainerStatuses")["reason"], "initContainerError");
  EXPECT_EQ(w.Get(kPod, "healthy")["status"]["phase"], "Running");

  ASSERT_TRUE(
      w.Eventually([&] { return ConditionOf(w, kNode, "sick", "Ready")["status"] == "False"; }));
  EXPECT_EQ(ConditionOf(w, kNode, "sick", "DiskPressure")["status"], "True");
  w.Patch(kNode, "sick", "metadata: {labels: {node-not-ready.stage.kwok.x-k8s.io: null}}");
  EXPECT_TRUE(
      w.Eventually([&] { return ConditionOf(w, kNode, "sick", "Ready")["status"] == "True"; }));
  EXPECT_EQ(w.log(), "");
}

TEST_P(KwokSets, TheProposedStagesRunBesideFast) {
  World& w = world();
  const auto pod = [](const char* name, const char* node, const char* image, const char* usage) {
    return Pod(name, node,
               fmt::format(R"({{metadata: {{annotations: {{kwok.x-k8s.io/usage-memory: {}}}}},
      spec: {{containers: [{{name: app, image: {}, resources: {{limits: {{memory: 100Mi}}}}}}]}}}})",
                           usage, image));
  };
  const auto images = [&](const char* node) {
    std::set<std::string> names;
    const Value status = w.Get(kNode, node)["status"];
    for (const Value& image : status["images"].items()) names.emplace(image["names"].at(0).str());
    return names;
  };
  for (const char* node : {"n1", "n2", "idle"}) w.Apply(Node(node));
  w.Apply(pod("hog", "n1", "redis", "100Mi"));
  w.Apply(pod("web1", "n1", "nginx", "100Mi"));
  w.Apply(pod("web2", "n1", "nginx", "1Mi"));
  w.Apply(pod("db", "n2", "postgres", "99Mi"));
  // The heartbeat of `fast` takes ten minutes, which only the embedded cluster can wait for.
  const bool real = GetParam() == "real";
  w.Start({.paths = real ? std::vector{Set("node/fast"), Set("node/heartbeat"), Set("pod/fast"),
                                       Corpus("seed-stages").string()}
                         : std::vector{Set("fast"), Corpus("seed-stages").string()}});
  EXPECT_TRUE(w.Eventually([&] {
    return images("n1") == std::set<std::string>{"nginx", "redis"} &&
           images("n2") == std::set<std::string>{"postgres"};
  }));
  w.Patch(kPod, "hog", "metadata: {annotations: {kwok.x-k8s.io/usage-memory: 101Mi}}");
  ASSERT_TRUE(w.ReachesPhase(kPod, "hog", "Failed"));
  EXPECT_EQ(
      w.Get(kPod, "hog")["status"]["containerStatuses"].at(0)["state"]["terminated"]["reason"],
      "OOMKilled");

  const Value beat = ConditionOf(w, kNode, "n1", "Ready")["lastHeartbeatTime"];
  if (!real) w.executor().RunFor(10min);
  EXPECT_TRUE(w.Eventually(
      [&] { return ConditionOf(w, kNode, "n1", "Ready")["lastHeartbeatTime"] != beat; }));
  for (const char* name : {"web1", "web2", "db"})
    EXPECT_EQ(w.Get(kPod, name)["status"]["phase"], "Running");
  EXPECT_EQ(images("n1"), (std::set<std::string>{"nginx", "redis"}));
  EXPECT_TRUE(images("idle").empty());
  EXPECT_EQ(w.log(), "");
}

TEST(KwokVolumes, AreProvisionedAndReleasedBesideTheControllerManager) {
  KSTAGE_NEEDS_CORPUS();
  RealWorld w({.controller_manager = true});
  const KindRef claims{"v1", "PersistentVolumeClaim"}, volumes{"v1", "PersistentVolume"};
  const auto claim = [](const char* name, const char* storage_class) {
    return Yaml(fmt::format(
        R"({{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {}}}, spec: {{
      storageClassName: {}, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}})",
        name, storage_class));
  };
  w.ApplyFile(Set("volume/fast/storage-class.yaml"));
  w.Start({.paths = {Set("volume/fast")}});
  w.Apply(claim("foreign", "other"));
  const std::string volume =
      fmt::format("pvc-{}", ObjectView(w.Apply(claim("data", "null"))).uid().str());
  ASSERT_TRUE(w.ReachesPhase(claims, "data", "Bound"));
  ASSERT_TRUE(w.ReachesPhase(volumes, volume, "Bound"));
  EXPECT_EQ(w.Get(claims, "data")["spec"]["volumeName"], Value(volume));
  EXPECT_EQ(w.Get(volumes, volume)["spec"]["capacity"]["storage"], "1Gi");

  w.Delete(claims, "data");
  EXPECT_TRUE(
      w.Eventually([&] { return w.List(volumes).empty() && w.Get(claims, "data").is_null(); }));
  EXPECT_EQ(w.Get(claims, "foreign")["status"]["phase"], "Pending");
}

TEST(KwokEndToEndStages, RunFromTheClusterUnderKwoksCrd) {
  KSTAGE_NEEDS_CORPUS();
  RealWorld w;
  const KindRef stages{"kwok.x-k8s.io/v1alpha1", "Stage"}, namespaces{"v1", "Namespace"};
  w.InstallCrds({Yaml(Contents(Corpus("kwok/kustomize/crd/bases/kwok.x-k8s.io_stages.yaml")))});
  w.Start({.options = "enableCRDs: [Stage]"});
  w.ApplyFile(Set("fast"));
  w.ApplyFile(Corpus("kwok/test/e2e"));
  constexpr std::string_view kMarked =
      "metadata: {annotations: {kwok.x-k8s.io/test-jsonpatch-available: status}}";
  w.Apply(Node("n"));
  w.Apply(Node("marked", kMarked));
  w.Apply(Pod("marked", "n", kMarked));

  EXPECT_TRUE(w.ReachesPhase(kPod, "marked", "Failed"));
  EXPECT_TRUE(w.ReachesPhase(kNode, "marked", "Terminated"));
  EXPECT_TRUE(w.Eventually(
      [&] { return ConditionOf(w, stages, "stage-available", "Available")["status"] == "True"; }));
  EXPECT_TRUE(w.Eventually([&] {
    return ObjectView(w.Get(stages, "stage-jsonpatch-available"))
               .annotations()["kwok.x-k8s.io/test-jsonpatch-available"] == "True";
  }));

  // The impersonated user has no rights at first, and the Stage says so until it has.
  const auto health = [&] {
    return ConditionOf(w, stages, "namespace-impersonation", "kstage.dev/Working");
  };
  ASSERT_TRUE(w.Eventually([&] { return health()["reason"] == "Failing"; }));
  EXPECT_TRUE(health()["message"].str().contains("User \"kwok-e2e-impersonated\" cannot patch"));
  w.real().Kubectl({"create", "clusterrolebinding", "e2e", "--clusterrole=cluster-admin",
                    "--user=kwok-e2e-impersonated"});
  EXPECT_TRUE(w.Eventually([&] {
    return ConditionOf(w, namespaces, "default", "kwok.x-k8s.io/impersonated")["status"] == "True";
  }));
  EXPECT_TRUE(w.Eventually([&] { return health().is_null(); }));

  // That CRD drops our fields, which would leave `oom` matching every running pod.
  w.Apply(Pod("bystander", "n"));
  w.real().Kubectl({"apply", "--validate=false", "-f", Corpus("seed-stages/oom.yaml")});
  EXPECT_TRUE(w.Eventually(
      [&] { return ConditionOf(w, stages, "oom", "kstage.dev/Working")["reason"] == "Invalid"; }));
  EXPECT_TRUE(w.ReachesPhase(kPod, "bystander", "Running"));
  EXPECT_EQ(w.Firings("oom"), 0);
  EXPECT_EQ(w.Logged("the cluster has KWOK's Stage CRD"), 1);
}

// Our pack must leave the objects that KWOK's set leaves.
TEST(FastPack, BehavesLikeKwoksSet) {
  KSTAGE_NEEDS_CORPUS();
  const auto outcome = [](EngineSetup setup) {
    EmbeddedWorld w(Faults{});
    w.Apply(Node("bare"));
    w.Apply(Node("n",
                 R"({spec: {podCIDRs: [10.1.0.0/24, 'fd00::/64']}, status: {allocatable: {cpu: '2'},
      addresses: [{type: InternalIP, address: 192.0.2.7}], nodeInfo: {architecture: arm64, kubeletVersion: v1}}})"));
    w.Apply(Pod("plain", "bare"));
    w.Apply(Pod("host", "n", "spec: {hostNetwork: true}"));
    w.Apply(Pod("rich", "n", R"(spec: {readinessGates: [{conditionType: example.com/gate}],
      initContainers: [{name: once, image: i}, {name: side, image: s, restartPolicy: Always}]})"));
    Must(w.cluster().Load(Pod("job", "n", fmt::format("metadata: {{{}}}", kOwnedByJob))));
    w.Apply(Pod("doomed", "n"));
    w.Apply(Pod("kept", "n", "metadata: {finalizers: [example.com/keep]}"));
    setup.options = "{nodeIP: 192.0.2.1, nodeName: host, nodePort: 10247}";
    w.Start(setup);
    w.RunFor(1min);
    w.Delete(kPod, "doomed");
    w.Delete(kPod, "kept");
    w.RunFor(15min);
    Value objects;
    for (const KindRef& kind : {kNode, kPod}) {
      for (const Value& object : w.List(kind))
        objects = objects.Appended(object.WithoutPath({"metadata", "resourceVersion"}));
    }
    return objects;
  };
  const Value ours = outcome({.packs = {"fast"}});
  const Value theirs = outcome({.paths = {Set("fast")}});
  ASSERT_EQ(ours.size(), 7);
  ASSERT_EQ(theirs.size(), 7);
  for (size_t i = 0; i < ours.size(); ++i) EXPECT_EQ(ToYaml(ours.at(i)), ToYaml(theirs.at(i)));
}

}  // namespace
}  // namespace kstage::testing
