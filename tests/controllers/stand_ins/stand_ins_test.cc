// What the Scenarios in tests/scenarios/workloads cannot show: the amount of work, and long times.
#include "controllers/stand_ins/stand_ins.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "controllers/stand_ins/index_ranges.h"
#include "kube/pod.h"
#include "patch/patch.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

// Pods turn Ready one by one, and not all in an instant.
const std::string kSlowStart = StageText("pod-ready", "Pod", R"(
  selector: {matchCEL: [{expression: "self.status.phase == 'Pending'"}]}
  delay: {durationMilliseconds: 1000, jitterDurationMilliseconds: 9000}
  steps:
  - patch:
      subresource: status
      root: status
      template: '{phase: Running, conditions: [{type: Ready, status: "True"}]}'
)");
const std::string kFailAtOnce = StageText("pod-ready", "Pod", R"(
  selector: {matchCEL: [{expression: "self.status.phase == 'Pending'"}]}
  steps: [{patch: {subresource: status, root: status, template: 'phase: Failed'}}]
)");

Value Workload(const std::string& kind, const std::string& name, std::string_view spec = "{}") {
  const Value labels = Value::Object({{"app", name}});
  Value base = Yaml("template: {spec: {containers: [{name: app, image: app}]}}")
                   .WithPath({"template", "metadata", "labels"}, labels);
  base = kind == "Job" ? base.WithPath({"template", "spec", "restartPolicy"}, "Never")
                       : base.WithPath({"selector", "matchLabels"}, labels);
  return Value::Object({{"apiVersion", kind == "Job" ? "batch/v1" : "apps/v1"},
                        {"kind", kind},
                        {"metadata", Value::Object({{"name", name}})},
                        {"spec", Must(ApplyPatch(PatchType::kMerge, base, Yaml(spec), nullptr))}});
}

class Plane {
 public:
  explicit Plane(int nodes, const std::string& stages = "", uint64_t seed = 1)
      : simulation_(seed),
        connection_(cluster().Connect({.on_call =
                                           [this](const ApiCall& call) {
                                             Note(call);
                                             return std::nullopt;
                                           }})),
        user_connection_(cluster().Connect()),
        user_(simulation_.executor(), *user_connection_),
        stand_ins_(simulation_.executor(), *connection_, seed) {
    simulation_.AddNodes(nodes);
    simulation_.Start(World::Configured({.text = stages, .packs = {"fast"}}));
  }

  EmbeddedCluster& cluster() { return simulation_.cluster(); }
  Session& user() { return user_; }
  void Load(const Value& manifest) { Must(cluster().Load(manifest)); }
  void Patch(const KindRef& kind, const ObjectKey& key, std::string_view yaml) {
    Must(user_.Patch(kind, key, Yaml(yaml)));
  }
  void RunFor(Duration duration) { simulation_.executor().RunFor(duration); }
  std::vector<Value> Pods() { return cluster().Objects(kPod); }
  int64_t CountPods(std::string_view phase) {
    return std::ranges::count(Pods(), phase,
                              [](const Value& pod) { return pod["status"]["phase"].str(); });
  }
  Value StatusOf(const KindRef& kind, std::string_view name) {
    return cluster().Get(kind, "default", name)["status"];
  }

  bool caches_pods() const { return caches_pods_; }
  std::string Work() const { return stand_ins_.metrics().Render(); }
  double Metric(const std::string& series) const {
    const std::string text = Work();
    return std::stod(text.substr(text.find("\n" + series + " ") + series.size() + 2));
  }

 private:
  void Note(const ApiCall& call) {
    caches_pods_ |= call.query != nullptr && call.query->resource->kind == "Pod" &&
                    call.query->field_selector.empty();
  }

  bool caches_pods_ = false;
  Simulation simulation_;
  std::unique_ptr<EmbeddedClient> connection_;
  std::unique_ptr<Cluster> user_connection_;
  Session user_;
  StandIns stand_ins_;
};

void LoadOneOfEach(Plane& plane) {
  plane.Load(Workload("Deployment", "web", "replicas: 20"));
  plane.Load(Workload("StatefulSet", "db", "replicas: 3"));
  plane.Load(Workload("DaemonSet", "agent"));
  plane.Load(Workload("Job", "batch", "{completions: 6, parallelism: 2, completionMode: Indexed}"));
}

TEST(StandIns, CacheNoPodsUntilOneNeedsANode) {
  Plane plane(1);
  plane.Load(Pod("bound", "node-0"));
  plane.RunFor(1h);
  EXPECT_FALSE(plane.caches_pods());
  plane.Load(Pod("unbound", ""));
  plane.RunFor(1s);
  EXPECT_TRUE(plane.caches_pods());
  EXPECT_EQ(plane.CountPods("Running"), 2);
}

TEST(StandIns, SleepThroughHeartbeats) {
  Plane plane(5);
  LoadOneOfEach(plane);
  plane.Load(Pod("lost", "", "spec: {nodeSelector: {zone: none}}"));
  plane.RunFor(1min);
  const Value node = plane.cluster().Get(kNode, "", "node-0");
  const std::string work = plane.Work();
  plane.RunFor(1h);
  EXPECT_NE(plane.cluster().Get(kNode, "", "node-0"), node);
  EXPECT_EQ(plane.Work(), work);
}

TEST(StandIns, GiveTheSameObjectsForTheSameSeed) {
  const auto run = [](uint64_t seed) {
    Plane plane(12, kSlowStart, seed);
    LoadOneOfEach(plane);
    plane.RunFor(1min);
    plane.Patch(kDeployment, {"default", "web"}, "spec: {template: {spec: {hostname: new}}}");
    Must(plane.user().Delete(kNode, {"", "node-3"}));
    plane.RunFor(5min);
    return ToJson(Value::Array(plane.cluster().Objects()));
  };
  EXPECT_TRUE(run(1) == run(1));
  EXPECT_FALSE(run(1) == run(2));
}

TEST(StandIns, LeaveThePodsOfADumpAsTheyAre) {
  Plane original(3);
  LoadOneOfEach(original);
  original.RunFor(1min);
  const auto uids = [](Plane& plane) {
    Value all;
    for (const Value& pod : plane.Pods()) all = all.Appended(ObjectView(pod).uid());
    return all;
  };
  ASSERT_EQ(uids(original).size(), 20 + 3 + 3 + 6);
  for (const std::string_view omitted : {"", "ControllerRevision"}) {
    Plane copy(0, "", 2);
    for (const Value& object : original.cluster().Objects()) {
      if (object["kind"].str() != omitted && object["kind"].str() != "Lease") copy.Load(object);
    }
    copy.RunFor(1min);
    EXPECT_EQ(uids(copy), uids(original)) << omitted;
  }
}

TEST(StandIns, LetTimePassWhenPodsFailAtOnce) {
  Plane plane(2, kFailAtOnce);
  LoadOneOfEach(plane);
  plane.RunFor(55s);
  const auto is_web = [](const Value& pod) { return ObjectView(pod).labels()["app"] == "web"; };
  EXPECT_EQ(std::ranges::count_if(plane.Pods(), is_web), 6 * (2 * 20 + 10));
}

TEST(Binder, AsksAFewNodesForEachPodAndSpreadsEvenly) {
  constexpr int kNodes = 300;
  constexpr int kPods = 1200;
  Plane plane(kNodes);
  for (int i = 0; i < kNodes; i += 10) {
    plane.Patch(kNode, {"", fmt::format("node-{}", i)}, "metadata: {labels: {pool: gold}}");
  }
  // Thirty nodes have room for 32 each.
  plane.Load(Workload("Deployment", "web", R"(
    replicas: 600
    template:
      spec:
        nodeSelector: {pool: gold}
        containers: [{name: app, image: app, resources: {requests: {cpu: 1}}}]
  )"));
  plane.RunFor(1s);
  std::map<std::string, int> loads;
  for (const Value& pod : plane.Pods()) ++loads[std::string(pod["spec"]["nodeName"].str())];
  EXPECT_EQ(loads.size(), 30);
  for (const auto& [node, load] : loads) EXPECT_NEAR(load, 20, 1) << node;

  plane.Patch(kDeployment, {"default", "web"}, fmt::format("spec: {{replicas: {}}}", kPods));
  plane.RunFor(1s);
  EXPECT_EQ(plane.CountPods("Running"), 960);
  const double checks = plane.Metric("kstage_binder_node_checks_total");
  EXPECT_LT(checks, 8 * kPods + 2 * kNodes);

  // The room of one pod is offered to one of the 240 that wait.
  const std::vector<Value> pods = plane.Pods();
  const auto bound = [](const Value& pod) { return pod["spec"].has("nodeName"); };
  Must(plane.user().Delete(kPod, ObjectKey::Of(*std::ranges::find_if(pods, bound))));
  plane.RunFor(1s);
  EXPECT_EQ(plane.CountPods("Running"), 960);
  EXPECT_LT(plane.Metric("kstage_binder_node_checks_total") - checks, 5);
}

TEST(Binder, GivesNewRoomToTheHighestPriority) {
  Plane plane(0);
  const std::string large =
      "containers: [{name: app, image: app, resources: {requests: {cpu: 2}}}]";
  plane.Load(Pod("early", "", "spec: {priority: 1}"));
  for (const char* name : {"urgent-1", "urgent-2"}) {
    plane.RunFor(1s);
    plane.Load(Pod(name, "", "spec: {priority: 9, " + large + "}"));
  }
  plane.RunFor(1s);
  EXPECT_EQ(plane.StatusOf(kPod, "early")["conditions"].at(0)["message"],
            "no nodes available to schedule pods");
  plane.Load(Node("small", "status: {allocatable: {cpu: 9, pods: 2}}"));
  plane.RunFor(1s);
  EXPECT_EQ(plane.CountPods("Running"), 2);
  EXPECT_EQ(plane.StatusOf(kPod, "early")["conditions"].at(0)["message"],
            "0/1 nodes are available: 1 Too many pods.");
}

TEST(Binder, TellsAHundredWaitingPodsAtOnceAndTheOtherKindsLater) {
  Plane plane(0);
  for (int i = 0; i < 300; ++i) {
    plane.Load(Pod(fmt::format("p{}", i), "",
                   fmt::format("spec: {{containers: [{{name: app, image: app, resources: "
                               "{{requests: {{cpu: {}}}}}}}]}}",
                               2 + i % 30)));
  }
  plane.RunFor(1s);
  plane.Load(Node("small", "status: {allocatable: {cpu: 1, pods: 9}}"));
  const auto told = [&] {
    return std::ranges::count_if(plane.Pods(), [](const Value& pod) {
      return PodView(pod).condition("PodScheduled").message() ==
             "0/1 nodes are available: 1 Insufficient cpu.";
    });
  };
  plane.RunFor(1s);
  EXPECT_EQ(told(), 100);
  plane.RunFor(30s);
  EXPECT_EQ(told(), 300);
}

TEST(Deployment, StaysWithinItsLimitsThroughoutARollout) {
  for (const auto& [surge, unavailable] : {std::pair(0, 1), {1, 0}, {3, 2}, {12, 0}, {0, 12}}) {
    Plane plane(3, kSlowStart, surge);
    plane.Load(Workload(
        "Deployment", "web",
        fmt::format(
            "{{replicas: 12, strategy: {{rollingUpdate: {{maxSurge: {}, maxUnavailable: {}}}}}}}",
            surge, unavailable)));
    plane.RunFor(1min);
    const auto lives = [](const Value& pod) {
      return pod["kind"] == "Pod" && !ObjectView(pod).terminating();
    };
    const auto serves = [&](const Value& p) {
      return lives(p) && p["status"]["phase"] == "Running";
    };
    int living = 12;
    int serving = 12;
    int fewest = 12;
    int most_wanted = 12;
    int wanted = 12;
    plane.cluster().Observe([&](const Value& before, const Value& after) {
      living += lives(after) - lives(before);
      fewest = std::min(fewest, serving += serves(after) - serves(before));
      if (after["kind"] != "ReplicaSet") return;
      wanted += after["spec"]["replicas"].integer() - before["spec"]["replicas"].integer();
      most_wanted = std::max(most_wanted, wanted);
    });
    for (const char* name : {"second", "third"}) {  // The third cuts the second short.
      plane.Patch(kDeployment, {"default", "web"},
                  fmt::format("spec: {{template: {{spec: {{hostname: {}}}}}}}", name));
      plane.RunFor(7s);
    }
    plane.RunFor(5min);
    EXPECT_EQ(most_wanted, 12 + surge);
    EXPECT_EQ(fewest, 12 - unavailable);
    EXPECT_EQ(living, 12);
    EXPECT_EQ(plane.StatusOf(kDeployment, "web")["updatedReplicas"], 12);
  }
}

TEST(Job, WaitsTwiceAsLongAfterEachFailureAndExpires) {
  Plane plane(1, kFailAtOnce);
  plane.Load(Workload("Job", "batch", "{backoffLimit: 3, ttlSecondsAfterFinished: 100}"));
  plane.RunFor(2min);
  std::set<std::string> starts;
  for (const Value& pod : plane.Pods()) {
    starts.emplace(pod["metadata"]["creationTimestamp"].str().substr(14, 5));
  }
  EXPECT_EQ(starts, (std::set<std::string>{"00:00", "00:10", "00:30", "01:10"}));
  EXPECT_EQ(plane.StatusOf(kJob, "batch")["failed"], 4);
  plane.RunFor(1min);
  EXPECT_TRUE(plane.cluster().Objects(kJob).empty());
  EXPECT_TRUE(plane.Pods().empty());
}

TEST(Job, LetsItsPodsGoWhenItIsDeleted) {
  Plane plane(0);
  plane.Load(Workload("Job", "batch", "parallelism: 3"));
  plane.RunFor(1s);
  ASSERT_EQ(plane.Pods().size(), 3);
  Must(plane.user().Delete(kJob, {"default", "batch"}, Yaml("propagationPolicy: Background")));
  plane.RunFor(1s);
  EXPECT_TRUE(plane.Pods().empty());
}

TEST(IndexRanges, JoinAndReadBack) {
  stand_ins::IndexRanges done("0,2-4,x,,9-7,11-99", 13);
  EXPECT_EQ(done.ToString(), "0,2-4,11,12");
  done.Add(1);
  EXPECT_EQ(done.ToString(), "0-4,11,12");
  EXPECT_EQ(done.size(), 7);
  EXPECT_EQ(done.NextMissing(2), 5);
  EXPECT_EQ(done.NextMissing(7), 7);
}

TEST(PodCollector, DeletesThePodsOfANodeThatStaysAway) {
  Plane plane(2);
  plane.Load(Pod("stranded", "node-0"));
  plane.Load(Pod("spared", "node-1"));
  plane.RunFor(1s);
  for (const char* node : {"node-0", "node-1"}) Must(plane.user().Delete(kNode, {"", node}));
  plane.RunFor(39s);
  EXPECT_EQ(plane.Pods().size(), 2);
  plane.Load(Node("node-1"));
  plane.RunFor(1min);
  ASSERT_EQ(plane.Pods().size(), 1);
  EXPECT_EQ(ObjectView(plane.Pods()[0]).name(), "spared");
}

}  // namespace
}  // namespace kstage::testing
