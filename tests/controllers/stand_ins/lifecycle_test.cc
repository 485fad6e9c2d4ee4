// What the Scenarios in tests/scenarios/what-if cannot show: the times and paces of the real rules.
#include <gtest/gtest.h>

#include <algorithm>

#include "controllers/stand_ins/node_taints.h"
#include "kube/node.h"
#include "kubelet/outage.h"
#include "patch/patch.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

const KindRef kAutoscaler{"autoscaling/v2", "HorizontalPodAutoscaler"};

class Zones : public ::testing::Test {
 protected:
  // The nodes are a0, a1, and so on, in the zone "a".
  void AddZone(const std::string& zone, int nodes) {
    for (int i = 0; i < nodes; ++i) {
      Load(Node(fmt::format("{}{}", zone, i))
               .WithPath({"metadata", "labels", "topology.kubernetes.io/zone"}, zone));
    }
  }
  void SetDown(const std::string& zone, int nodes, bool down = true) {
    for (int i = 0; i < nodes; ++i) {
      Must(user_.Patch(kNode, {"", fmt::format("{}{}", zone, i)},
                       Value().WithPath({"metadata", "annotations", kubelet::kDownAnnotation},
                                        down ? Value("true") : Value())));
    }
  }
  void Start() {
    simulation_.StartStandIns();
    simulation_.Start(World::Configured({.packs = {"fast"}}));
    RunFor(1s);
  }

  void Load(const Value& manifest) { Must(simulation_.cluster().Load(manifest)); }
  void RunFor(Duration time) { simulation_.executor().RunFor(time); }
  Value Get(const KindRef& kind, std::string_view name) {
    return simulation_.cluster().Get(kind, "default", name);
  }
  int64_t Tainted(std::string_view effect) {
    return std::ranges::count_if(simulation_.cluster().Objects(kNode), [&](const Value& node) {
      return stand_ins::HasTaint(NodeView(node).taints(), stand_ins::kUnreachable, effect);
    });
  }

  Simulation simulation_{1};
  std::unique_ptr<Cluster> connection_ = simulation_.cluster().Connect();
  Session user_{simulation_.executor(), *connection_};
};

TEST_F(Zones, APodOutlastsItsNodeByTheGraceAndItsToleration) {
  AddZone("a", 2);
  Load(Pod("web", "a0"));
  Start();
  SetDown("a", 1);
  RunFor(49s);
  EXPECT_TRUE(ObjectView(Get(kNode, "a0")).ready());
  EXPECT_TRUE(ObjectView(Get(kPod, "web")).ready());
  RunFor(2s);
  EXPECT_EQ(ObjectView(Get(kNode, "a0")).readiness().status(), "Unknown");
  EXPECT_FALSE(ObjectView(Get(kPod, "web")).ready());
  RunFor(303s);
  EXPECT_FALSE(ObjectView(Get(kPod, "web")).terminating());
  RunFor(2s);
  EXPECT_TRUE(ObjectView(Get(kPod, "web")).terminating());

  RunFor(1h);
  ASSERT_FALSE(Get(kPod, "web").is_null());
  Must(user_.Patch(
      kNode, {"", "a0"},
      Yaml("spec: {taints: [{key: node.kubernetes.io/out-of-service, effect: NoExecute}]}")));
  RunFor(1s);
  EXPECT_TRUE(Get(kPod, "web").is_null());
}

TEST_F(Zones, APodStaysIfItsNodeComesBackInTime) {
  AddZone("a", 2);
  Load(Pod("web", "a0"));
  Start();
  for (int outage = 0; outage < 2; ++outage) {
    SetDown("a", 1);
    RunFor(5min);
    EXPECT_FALSE(ObjectView(Get(kPod, "web")).ready());
    SetDown("a", 1, false);
    RunFor(1s);
    EXPECT_EQ(Tainted("NoSchedule") + Tainted("NoExecute"), 0);
  }
  RunFor(1h);
  EXPECT_TRUE(ObjectView(Get(kPod, "web")).ready());
}

TEST_F(Zones, ALostZoneIsEmptiedAtOneNodeInTenSeconds) {
  AddZone("a", 10);
  AddZone("b", 1);
  Start();
  SetDown("a", 10);
  RunFor(80s);
  EXPECT_EQ(Tainted("NoSchedule"), 10);
  EXPECT_EQ(Tainted("NoExecute"), 3);
}

TEST_F(Zones, NobodyIsEvictedFromASmallZoneThatIsMostlyLost) {
  AddZone("a", 5);
  Start();
  SetDown("a", 3);
  RunFor(1h);
  EXPECT_EQ(Tainted("NoSchedule"), 3);
  EXPECT_EQ(Tainted("NoExecute"), 0);
}

TEST_F(Zones, ALargeZoneThatIsMostlyLostIsEmptiedSlowly) {
  AddZone("a", 60);
  Start();
  SetDown("a", 40);
  RunFor(300s);
  EXPECT_EQ(Tainted("NoExecute"), 3);
}

TEST_F(Zones, EvictionsAreCalledOffWhenEveryNodeIsLost) {
  AddZone("a", 1);
  AddZone("b", 1);
  Start();
  SetDown("a", 1);
  RunFor(1min);
  EXPECT_EQ(Tainted("NoExecute"), 1);
  SetDown("b", 1);
  RunFor(1min);
  EXPECT_EQ(Tainted("NoSchedule"), 2);
  EXPECT_EQ(Tainted("NoExecute"), 0);
}

class Autoscaling : public Zones {
 protected:
  // Each pod requests 100m, and the target is half of that.
  void StartWith(int replicas, std::string_view usage, const Value& more = Value::Object()) {
    AddZone("a", 1);
    Load(Yaml(fmt::format(R"(
      apiVersion: apps/v1
      kind: Deployment
      metadata: {{name: web}}
      spec:
        replicas: {}
        selector: {{matchLabels: {{app: web}}}}
        template:
          metadata: {{labels: {{app: web}}, annotations: {{kwok.x-k8s.io/usage-cpu: {}}}}}
          spec: {{containers: [{{name: app, image: app, resources: {{requests: {{cpu: 100m}}}}}}]}}
    )",
                          replicas, usage)));
    const Value autoscaler = Yaml(R"(
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: web}
      spec:
        maxReplicas: 50
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
        metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
    )");
    Load(Must(ApplyPatch(PatchType::kMerge, autoscaler, more, nullptr)));
    Start();
  }

  // The size after each of so many periods.
  std::vector<int64_t> Sizes(int periods, Duration period = 15s) {
    std::vector<int64_t> sizes;
    for (; periods > 0; --periods) {
      RunFor(period);
      sizes.push_back(Get(kDeployment, "web")["spec"]["replicas"].integer());
    }
    return sizes;
  }
};

TEST_F(Autoscaling, LeavesALoadWithinATenthOfTheTarget) {
  StartWith(10, "54m");
  EXPECT_EQ(Sizes(2, 10min), (std::vector<int64_t>{10, 10}));
  EXPECT_EQ(Get(kAutoscaler, "web")["status"]["currentMetrics"].at(0)["resource"]["current"],
            Yaml("{averageUtilization: 54, averageValue: 54m}"));
}

TEST_F(Autoscaling, AtMostDoublesOrGoesToFour) {
  StartWith(1, "5000m");
  EXPECT_EQ(Sizes(5, 15s), (std::vector<int64_t>{4, 8, 16, 32, 50}));
}

TEST_F(Autoscaling, WaitsFiveMinutesBeforeItShrinks) {
  StartWith(10, "1m", Yaml("spec: {minReplicas: 2}"));
  EXPECT_EQ(Sizes(3, 2min), (std::vector<int64_t>{10, 10, 2}));
}

TEST_F(Autoscaling, KeepsToItsPolicies) {
  StartWith(10, "1m", Yaml(R"(
    spec:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 0
          selectPolicy: Min
          policies: [{type: Pods, value: 3, periodSeconds: 60}, {type: Percent, value: 50, periodSeconds: 60}]
  )"));
  EXPECT_EQ(Sizes(4, 1min), (std::vector<int64_t>{7, 4, 2, 1}));
}

TEST_F(Autoscaling, DoesNotShrinkWhileAMetricCannotBeRead) {
  StartWith(10, "1m", Yaml(R"(
    spec:
      metrics:
      - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
      - {type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 50}}}
  )"));
  EXPECT_EQ(Sizes(1, 1h), std::vector<int64_t>{10});
  EXPECT_EQ(ObjectView(Get(kAutoscaler, "web")).condition("ScalingActive").message(),
            "the container app requests no memory");
}

TEST_F(Autoscaling, ReadsTheOlderVersion) {
  StartWith(2, "30m", Yaml(R"({apiVersion: autoscaling/v1,
      spec: {metrics: null, targetCPUUtilizationPercentage: 20, maxReplicas: 3}})"));
  EXPECT_EQ(Sizes(1, 1min), std::vector<int64_t>{3});
  EXPECT_EQ(
      Get({"autoscaling/v1", kAutoscaler.kind}, "web")["status"]["currentCPUUtilizationPercentage"],
      30);
}

}  // namespace
}  // namespace kstage::testing
