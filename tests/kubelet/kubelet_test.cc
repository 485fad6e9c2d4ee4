#include <gtest/gtest.h>

#include <set>

#include "world/world.h"

namespace kstage::testing {
namespace {

class Kubelet : public ::testing::Test {
 protected:
  void Start(const std::string& options = "{}", const std::string& text = "") {
    w.Start({.text = text, .packs = {"fast"}, .options = options});
  }
  std::string Phase(std::string_view pod) {
    return std::string(w.Get(kPod, pod)["status"]["phase"].str());
  }
  void AddPods(const std::string& prefix, const std::string& node, int count) {
    for (int i = 0; i < count; ++i) w.Apply(Pod(prefix + std::to_string(i), node));
  }
  std::multiset<std::string> Ips() {
    std::multiset<std::string> ips;
    for (const Value& pod : w.List(kPod)) {
      if (pod["status"].has("podIP")) ips.emplace(pod["status"]["podIP"].str());
    }
    return ips;
  }
  Value Lease() { return w.Get(kLease, "kube-node-lease/n"); }

  EmbeddedWorld w;
};

using NodeSelection = Kubelet;

TEST_F(NodeSelection, APodIsManagedFromWhenItsNodeIsUntilItIsNot) {
  w.Apply(Node("n"));
  w.Apply(Pod("early", "n"));
  w.Apply(Pod("unbound", ""));
  Start("manageNodesWithAnnotationSelector: fake=yes");
  w.RunFor(10s);
  EXPECT_TRUE(w.fired().empty());
  w.Patch(kNode, "n", "metadata: {annotations: {fake: 'yes'}}");
  w.RunFor(10s);
  w.Patch(kNode, "n", "metadata: {annotations: {fake: null}}");
  w.RunFor(1s);
  w.Apply(Pod("late", "n"));
  w.RunFor(10s);
  EXPECT_EQ(Phase("early"), "Running");
  EXPECT_EQ(Phase("late"), "Pending");
  EXPECT_EQ(Phase("unbound"), "Pending");
}

TEST_F(NodeSelection, ASingleNodeAndDisregardedObjects) {
  for (const char* node : {"n", "other"}) {
    w.Apply(Node(node));
    w.Apply(Pod(node, node));
  }
  w.Apply(Pod("custom", "n", "metadata: {labels: {status: custom}}"));
  Start("{manageSingleNode: 'n', disregardStatusWithLabelSelector: status=custom}");
  w.RunFor(10s);
  EXPECT_EQ(Phase("n"), "Running");
  EXPECT_EQ(w.fired().size(), 2);
}

TEST_F(NodeSelection, OnlyADeletedPodOfOursIsStagedOnceItsNodeIsGone) {
  w.Apply(Node("ours", "metadata: {labels: {fake: 'yes'}}"));
  w.Apply(Node("real"));
  for (const char* node : {"ours", "real"}) w.Apply(Pod(node, node));
  Start("{manageNodesWithLabelSelector: fake, nodeLeaseDurationSeconds: 40}");
  w.RunFor(10s);
  for (const char* node : {"ours", "real"}) w.Delete(kNode, node);
  w.RunFor(1s);
  w.Apply(Pod("late", "ours"));
  for (const char* pod : {"ours", "real"}) w.Delete(kPod, pod);
  w.RunFor(10s);
  EXPECT_TRUE(w.Get(kPod, "ours").is_null());
  EXPECT_FALSE(w.Get(kPod, "real").is_null());
  EXPECT_EQ(Phase("late"), "Pending");
  // Where all nodes are ours, an instance need not have seen the node of a pod that has run.
  Start();
  w.RunFor(10s);
  EXPECT_FALSE(w.Get(kPod, "real").is_null());
  w.Patch(kPod, "real", "status: {startTime: '2025-01-01T00:00:00Z'}", "status");
  w.RunFor(10s);
  EXPECT_TRUE(w.Get(kPod, "real").is_null());
}

TEST(HalfDeletedPods, AreRemovedUnderEitherBase) {
  for (const char* pack : {"fast", "kubelet"}) {
    EmbeddedWorld w({.half_delete_rate = 1});
    w.Apply(Node("n"));
    w.Apply(Pod("p", "n"));
    w.Start({.packs = {pack}});
    ASSERT_TRUE(w.ReachesPhase(kPod, "p", "Running"));
    w.Delete(kPod, "p");
    w.RunFor(1min);
    EXPECT_TRUE(w.List(kPod).empty()) << pack;
  }
}

using Outages = Kubelet;

TEST_F(Outages, StopTheLeaseAndEveryStageUntilTheAnnotationGoes) {
  w.Apply(Node("n"));
  w.Apply(Pod("p", "n"));
  Start("nodeLeaseDurationSeconds: 40", StageText("tick", "Pod", R"(
    selector: {}
    lane: tick
    delay: {durationMilliseconds: 5000}
    steps: [{patch: {template: 'metadata: {annotations: {at: {{ Quote Now }}}}'}}])"));
  w.RunFor(1min);
  w.Patch(kNode, "n", "metadata: {annotations: {kubelet.kstage.dev/down: 'true'}}");
  w.RunFor(1s);
  const Value lease = Lease();
  const size_t firings = w.fired().size();
  w.RunFor(1h);
  EXPECT_EQ(Lease(), lease);
  EXPECT_EQ(w.fired().size(), firings);
  EXPECT_EQ(w.engine().kubelet().WhyUnmanaged(kPod, w.Get(kPod, "p")),
            "node \"n\" has the annotation kubelet.kstage.dev/down");

  const int ticks = w.Firings("tick");
  w.Patch(kNode, "n", "metadata: {annotations: {kubelet.kstage.dev/down: 'false'}}");
  w.RunFor(8s);
  EXPECT_GT(LeaseView(Lease()).renewed(), LeaseView(lease).renewed() + 1h);
  EXPECT_EQ(w.Firings("tick"), ticks + 1);
  EXPECT_LT(w.Metric("kstage_lease_lateness_seconds_sum"), 60);
  EXPECT_EQ(w.log(), "");
}

TEST_F(Outages, AnUnclearValueDrawsOneWarning) {
  w.Apply(Node("n", "metadata: {annotations: {kubelet.kstage.dev/down: 'yes'}}"));
  w.Apply(Pod("p", "n"));
  Start();
  w.RunFor(1h);
  EXPECT_EQ(Phase("p"), "Running");
  EXPECT_EQ(w.Logged(R"(must be "true" or "false", not "yes")"), 1);
}

TEST_F(Outages, FastLeavesAnUnreadyPodAloneOnANodeThatWasNeverOut) {
  w.Apply(Node("n"));
  w.Apply(Pod("p", "n"));
  w.RunFor(10s);
  Start();
  w.RunFor(10s);
  w.Patch(kPod, "p",
          "status: {conditions: [{type: Ready, status: 'False'}, "
          "{type: ContainersReady, status: 'True'}]}",
          "status");
  w.RunFor(1h);
  EXPECT_EQ(w.Firings("pod-ready"), 1);
  EXPECT_EQ(w.Firings("pod-ready-again"), 0);
}

using NodeIps = Kubelet;

TEST_F(NodeIps, OneThatIsSharedDrawsOneWarning) {
  for (const char* node : {"a", "b", "c"}) w.Apply(Node(node));
  Start("nodeIP: 192.0.2.1");
  w.RunFor(10s);
  EXPECT_EQ(w.Logged("shares the address 192.0.2.1"), 1);
  EXPECT_EQ(w.Logged("--node-cidr"), 1);
}

TEST_F(NodeIps, FromACidrAreDistinctAndAreTheirPodsHostIps) {
  w.Apply(Node("own", "status: {addresses: [{type: InternalIP, address: 192.0.2.3}]}"));
  for (const char* names : {"abc", "de"}) {
    for (const char name : std::string_view(names)) {
      w.Apply(Node({name}));
      w.Apply(Pod({name}, {name}));
    }
    Start("{nodeCIDR: 192.0.2.0/29, nodeIP: 192.0.2.99}");
    w.RunFor(10s);
  }
  std::set<std::string> addresses;
  for (const Value& pod : w.List(kPod)) {
    const Value node = w.Get(kNode, ObjectView(pod).name());
    EXPECT_EQ(node["status"]["addresses"].at(0)["address"], pod["status"]["hostIP"]);
    addresses.emplace(pod["status"]["hostIP"].str());
  }
  EXPECT_EQ(addresses, (std::set<std::string>{"192.0.2.1", "192.0.2.2", "192.0.2.4", "192.0.2.5",
                                              "192.0.2.6"}));
  EXPECT_EQ(w.log(), "");
  w.Apply(Node("late"));
  w.RunFor(10s);
  EXPECT_EQ(w.Logged("--node-cidr has no free address"), 1);
  w.Delete(kNode, "a");
  w.RunFor(1min);
  EXPECT_TRUE(ObjectView(w.Get(kNode, "late")).ready());
}

using Leases = Kubelet;

TEST_F(Leases, AreOwnedByTheirNodeAndRenewedEveryQuarter) {
  const Value node = w.Apply(Node("n"));
  Start("nodeLeaseDurationSeconds: 40");
  w.RunFor(10min);
  EXPECT_EQ(ObjectView(Lease()).owners()[0]["uid"], ObjectView(node).uid());
  EXPECT_NEAR(w.Writes("Lease").size(), 59, 2);
  EXPECT_GT(w.Metric("kstage_lease_lateness_seconds_count"), 50);
  w.Delete(kLease, "kube-node-lease/n");
  w.RunFor(1s);
  EXPECT_FALSE(Lease().is_null());
}

TEST_F(Leases, AnotherHoldersIsTakenOnlyOnceItHasExpired) {
  w.Apply(Node("n"));
  w.Apply(Pod("p", "n"));
  Start("nodeLeaseDurationSeconds: 40");
  w.RunFor(5s);
  w.Apply(Pod("q", "n"));
  Start("nodeLeaseDurationSeconds: 40");
  w.RunFor(30s);
  EXPECT_EQ(Phase("q"), "Pending");
  w.RunFor(10s);
  EXPECT_EQ(Phase("q"), "Running");
  EXPECT_EQ(Lease()["spec"]["leaseTransitions"], 1);
}

TEST_F(Leases, ACleanStopHandsOverAtOnce) {
  w.Apply(Node("n"));
  Start("nodeLeaseDurationSeconds: 40");
  w.RunFor(5s);
  EXPECT_TRUE(w.engine().Stop(w.executor().Now() + 5s));
  w.Apply(Pod("p", "n"));
  Start("nodeLeaseDurationSeconds: 40");
  w.RunFor(4s);
  EXPECT_EQ(Phase("p"), "Running");
}

TEST_F(Leases, AnInstanceThatCannotRenewStopsActing) {
  w.Apply(Node("n"));
  Start("nodeLeaseDurationSeconds: 40");
  w.RunFor(5s);
  w.refuse = [](const ApiCall& call) {
    return call.kind == "Lease" ? std::optional(ApiError{.code = 503}) : std::nullopt;
  };
  w.RunFor(1min);
  w.Apply(Pod("p", "n"));
  w.RunFor(1min);
  EXPECT_EQ(Phase("p"), "Pending");
  w.refuse = nullptr;
  w.RunFor(5s);
  EXPECT_EQ(Phase("p"), "Running");
}

TEST_F(Leases, GoAheadOfABurstOfPods) {
  for (int i = 0; i < 20; ++i) w.Apply(Node(fmt::format("n{}", i)));
  Start("nodeLeaseDurationSeconds: 8");
  w.RunFor(5s);
  AddPods("p", "n0", 5000);
  w.RunFor(20s);
  EXPECT_GT(w.Metric(R"(kstage_queue_depth{controller="stages of v1 Pod"})"), 1000);
  EXPECT_EQ(w.Metric(R"(kstage_lease_lateness_seconds_bucket{le="1"})"),
            w.Metric("kstage_lease_lateness_seconds_count"));
  EXPECT_GT(w.Metric("kstage_lease_lateness_seconds_count"), 150);
}

using PodIps = Kubelet;

TEST_F(PodIps, StayInsideTheNodesCidrAndAreReused) {
  w.Apply(Node("n", "spec: {podCIDR: 10.1.0.0/30}"));
  AddPods("p", "n", 3);
  Start();
  w.RunFor(1min);
  EXPECT_EQ(Ips(), (std::multiset<std::string>{"10.1.0.1", "10.1.0.2"}));
  EXPECT_EQ(w.Logged("10.1.0.0/30 has no free address"), 1);
  w.Delete(kPod, "p1");
  w.RunFor(2min);
  EXPECT_EQ(w.Get(kPod, "p2")["status"]["podIP"], "10.1.0.2");
}

TEST(PodIpsOfEndedPods, AreGivenOutAgainOnlyOnceNoOtherIsFree) {
  enum class From { kNode, kFlag, kSharedFlag };
  for (const From from : {From::kNode, From::kFlag, From::kSharedFlag}) {
    EmbeddedWorld w;
    w.Apply(Node("n", from == From::kNode ? "spec: {podCIDR: 'fd00::/122'}" : "{}"));
    Configuration configuration = World::Configured(
        {.packs = {"fast"}, .options = "{cidr: 'fd00::/122', nodeLeaseDurationSeconds: 40}"});
    if (from == From::kSharedFlag) configuration.kubelet.election_namespace = "kube-system";
    const auto connection = w.cluster().Connect();
    const Engine engine(w.executor(), *connection, configuration);
    std::vector<Value> ips;
    for (int i = 0; i < 64; ++i) {
      const std::string name = fmt::format("p{}", i);
      w.Apply(Pod(name, "n"));
      w.RunFor(1s);
      ips.push_back(w.Get(kPod, name)["status"]["podIP"]);
      if (i == 5) w.Patch(kPod, name, "status: {phase: Succeeded}", "status");
    }
    EXPECT_EQ(ips[62], "fd00::3f");
    EXPECT_EQ(ips[63], ips[5]);
    EXPECT_EQ(w.Get(kPod, "p5")["status"]["podIP"], ips[5]);
  }
}

TEST_F(PodIps, AreReservedAgainAfterARestartAndSurviveRetries) {
  w.Apply(Node("n"));
  for (const char* prefix : {"z", "a"}) {
    AddPods(prefix, "n", 10);
    Start();
    w.connection().faults().error_rate = 0.4;
    w.RunFor(10min);
  }
  std::multiset<std::string> first_twenty;
  for (int i = 1; i <= 20; ++i) first_twenty.insert(fmt::format("10.0.0.{}", i));
  EXPECT_EQ(Ips(), first_twenty);
}

TEST_F(PodIps, TheFlagsCidrAloneRunsPastItsEnd) {
  w.Apply(Node("n"));
  AddPods("p", "n", 6);
  Start("cidr: 10.0.0.253/30");
  w.RunFor(10s);
  EXPECT_EQ(Ips(), (std::multiset<std::string>{"10.0.0.254", "10.0.0.255", "10.0.1.0", "10.0.1.1",
                                               "10.0.1.2", "10.0.1.3"}));
  EXPECT_EQ(w.Logged("--cidr is full"), 1);
}

TEST_F(PodIps, ComeFromEachFamilyOrFromTheHost) {
  w.Apply(Node("n", R"({spec: {podCIDRs: [10.1.0.0/24, 'fd00::/64']}, status: {addresses: [
      {type: ExternalIP, address: 192.0.2.9}, {type: InternalIP, address: 192.0.2.1},
      {type: ExternalIP, address: '2001:db8::1'}]}})"));
  w.Apply(Pod("p", "n"));
  w.Apply(Pod("host", "n", "spec: {hostNetwork: true}"));
  Start();
  w.RunFor(10s);
  EXPECT_EQ(w.Get(kPod, "p")["status"]["podIPs"], Yaml("[{ip: 10.1.0.1}, {ip: 'fd00::1'}]"));
  EXPECT_EQ(w.Get(kPod, "host")["status"]["podIPs"],
            Yaml("[{ip: 192.0.2.1}, {ip: '2001:db8::1'}]"));
}

class Usage : public Kubelet {
 protected:
  // Runs a Stage that copies all metrics of a kind into a ConfigMap, with the rules.
  void Watch(const std::string& kind, const std::string& field, const std::string& rules = "") {
    w.Apply(Node("n"));
    w.Apply(ConfigMap("view"));
    Start("{}", rules + StageText("copy", "ConfigMap",
                                  fmt::format(R"(
      selector:
        matchExtraResources: [{{count: {{min: 0}}, resourceRef: {{apiGroup: metrics.k8s.io/v1beta1, kind: {}}}}}]
      steps:
      - patch:
          template: |
            data:
              seen: '{{ {{{{ range matchExtraResources }}}} {{{{ .metadata.name }}}}: {{{{ toJson .{} }}}}, {{{{ end }}}} }}')",
                                              kind, field)));
  }
  Value Seen() { return Yaml(w.Get(kConfigMap, "view")["data"]["seen"].str()); }
};

TEST_F(Usage, ComesFromAnnotationsAndAnUnchangedSampleIsNoEvent) {
  w.Apply(Pod(
      "a", "n",
      "metadata: {annotations: {kwok.x-k8s.io/usage-memory: 1Gi, kwok.x-k8s.io/usage-cpu: 250m}}"));
  w.Apply(Pod("b", "n", "metadata: {annotations: {kwok.x-k8s.io/usage-memory: 512Mi}}"));
  Watch("NodeMetrics", "usage");
  w.RunFor(20s);
  EXPECT_EQ(Seen().values()[0], Yaml("{cpu: 250m, memory: 1536Mi}"));
  const int firings = w.Firings("copy");
  w.RunFor(5min + 12s);
  EXPECT_EQ(w.Firings("copy"), firings);
  w.Delete(kPod, "a");
  w.RunFor(2s);
  EXPECT_EQ(Seen().values()[0], Yaml("{cpu: '0', memory: 512Mi}"));
}

TEST_F(Usage, FollowsTheRulesAndGoesWithItsContainer) {
  const std::string two = "spec: {containers: [{name: app, image: i}, {name: side, image: i}]}";
  w.Apply(Pod("a", "n", two));
  w.Apply(Pod("own", "n", two));
  Watch("PodMetrics", "containers", R"(
kind: ClusterResourceUsage
spec: {selector: {matchNames: [other]}, usages: [{usage: {cpu: {value: 9}}}]}
---
kind: ClusterResourceUsage
spec:
  usages:
  - usage: {cpu: {expression: size(container.name) + size(node.metadata.name)}}
  - {containers: [side], usage: {memory: {value: 1Ki}}}
---
kind: ResourceUsage
metadata: {name: own}
spec: {usages: [{containers: [app], usage: {cpu: {value: 5m}}}]}
)");
  w.RunFor(20s);
  EXPECT_EQ(Seen(), Yaml(R"(
    a: [{name: app, usage: {cpu: '4', memory: '0'}}, {name: side, usage: {cpu: '0', memory: 1Ki}}]
    own: [{name: app, usage: {cpu: 5m, memory: '0'}}, {name: side, usage: {cpu: '0', memory: '0'}}])"));
  const Value status = w.Get(kPod, "a")["status"]["containerStatuses"];
  const Value restarted = Value::Array({status.at(0).With("restartCount", 1), status.at(1)});
  w.Patch(kPod, "a", ToJson(Value().WithPath({"status", "containerStatuses"}, restarted)),
          "status");
  w.RunFor(2s);
  EXPECT_EQ(Seen()["a"], Yaml("[{name: side, usage: {cpu: '0', memory: 1Ki}}]"));
}

TEST_F(Usage, IsNotComputedWhereTheClusterHasIt) {
  Must(
      w.cluster().Load(Yaml("{apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, metadata: "
                            "{name: real}, usage: {cpu: '7'}}")));
  Watch("NodeMetrics", "usage");
  w.RunFor(1min);
  EXPECT_EQ(Seen(), Yaml("real: {cpu: '7'}"));
}

}  // namespace
}  // namespace kstage::testing
