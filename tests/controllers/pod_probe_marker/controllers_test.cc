#include <gtest/gtest.h>

#include <algorithm>

#include "controllers/pod_probe_marker/markers.h"
#include "world/crashes.h"
#include "world/end_state.h"

namespace kstage::testing {
namespace {

void Populate(EmbeddedCluster& cluster, int nodes, int pods_per_node) {
  for (const Value& crd : World::Configured(kWithController).crds) Must(cluster.Load(crd));
  const Value pod = GamePod("p", "n");
  for (int n = 0; n < nodes; ++n) {
    const std::string node = fmt::format("n{}", n);
    Must(cluster.Load(
        Node(node, fmt::format("spec: {{podCIDR: 10.{}.{}.0/24}}", n / 256, n % 256))));
    for (int i = 0; i < pods_per_node; ++i) {
      Must(cluster.Load(pod.WithPath({"metadata", "name"}, fmt::format("p{}-{}", n, i))
                            .WithPath({"spec", "nodeName"}, node)));
    }
  }
}

double Work(World& w) {
  double sum =
      w.Metric("kstage_probe_pods_examined_total") + w.Metric("kstage_probe_entries_read_total");
  for (const char* queue : {"PodProbeMarkers", "NodePodProbes", "probed pods", "probe daemon"}) {
    sum += w.Metric(fmt::format(R"(kstage_reconciles_total{{controller="{}"}})", queue));
  }
  return sum;
}

// The work of taking one pod out of a marker, in a cluster that has settled.
double WorkOfOneChange(int nodes) {
  EmbeddedWorld w({});
  Populate(w.cluster(), nodes, 20);
  w.Apply(MarkerWith("probes/0/probe/periodSeconds", "30"));
  w.Start(kWithController);
  w.RunFor(70s);
  const auto marked = [](const Value& pod) { return pod["metadata"]["labels"]["idle"] == "true"; };
  EXPECT_EQ(std::ranges::count_if(w.cluster().Objects(kPod), marked), nodes * 20);
  EXPECT_EQ(w.Get(probes::kMarkerKind, "m")["status"]["matchedPods"], nodes * 20);

  const size_t earlier_writes = w.Writes("NodePodProbe").size();
  const double earlier_work = Work(w);
  w.Patch(kPod, "p7-7", "metadata: {labels: {app: other}}");
  w.RunFor(1s);
  const double work = Work(w) - earlier_work;
  const std::vector<Request> writes = w.Writes("NodePodProbe");
  EXPECT_EQ(writes.size() - earlier_writes, 2) << "one for the spec, and one for the status";
  for (const Request& write : std::span(writes).subspan(earlier_writes))
    EXPECT_EQ(write.name, "n7");
  return work;
}

TEST(ProbeControllers, OnePodsChangeCostsTheSameAmongTwentyThousand) {
  const double small = WorkOfOneChange(100);
  EXPECT_GT(small, 0);
  EXPECT_LE(WorkOfOneChange(1000), small);
}

TEST(ProbeControllers, AMarkerIsHeldOnlyAgainstThePodsThatHaveItsLabel) {
  EmbeddedWorld w({});
  Populate(w.cluster(), 10, 20);
  w.Apply(Marker());
  w.Start(kWithController);
  w.RunFor(1min);
  const double earlier = w.Metric("kstage_probe_pods_examined_total");
  for (int i = 0; i < 50; ++i) {
    const std::string name = fmt::format("other{}", i);
    w.Apply(Marker()
                .WithPath({"metadata", "name"}, name)
                .WithPath({"spec", "selector", "matchLabels", "app"}, name));
    w.RunFor(1s);
  }
  EXPECT_EQ(w.Metric("kstage_probe_pods_examined_total"), earlier);
}

TEST(ProbeControllers, ABurstOfPodsCostsAFewWritesOfTheMarkersStatus) {
  EmbeddedWorld w({});
  Populate(w.cluster(), 20, 0);
  w.Apply(Marker());
  w.Start(kWithController);
  w.RunFor(1min);
  const size_t earlier = w.Writes("PodProbeMarker").size();
  for (int i = 0; i < 2000; ++i) {
    w.Apply(GamePod(fmt::format("p{}", i), fmt::format("n{}", i % 20)));
    w.RunFor(10ms);
  }
  w.RunFor(5s);
  EXPECT_EQ(w.Get(probes::kMarkerKind, "m")["status"]["matchedPods"], 2000);
  EXPECT_LE(w.Writes("PodProbeMarker").size() - earlier, 5);
}

TEST(ProbeControllers, AConvergedClusterGetsOneRefreshForEachNode) {
  EmbeddedWorld w({});
  Populate(w.cluster(), 3, 10);
  w.Apply(Marker());
  w.Start(kWithController);
  w.RunFor(1min);
  const auto writes = [&] { return w.connection().writes() - std::ssize(w.Writes("Node")); };
  const int64_t settled = writes();
  w.RunFor(500s);
  EXPECT_EQ(writes(), settled);
  const size_t earlier = w.Writes("NodePodProbe").size();
  w.RunFor(100s);
  EXPECT_EQ(writes(), settled + 3);
  EXPECT_EQ(w.Writes("NodePodProbe").size(), earlier + 3);
}

TEST(ProbeControllers, UnselectedPodsAndHeartbeatsCauseNoReconcile) {
  EmbeddedWorld w;
  Populate(w.cluster(), 1, 1);
  w.Apply(Marker());
  w.Start(kWithController);
  w.RunFor(1min);
  const auto reconciles = [&] { return Work(w) - w.Metric("kstage_probe_pods_examined_total"); };
  const double earlier = reconciles();
  w.Apply(Pod("other", "n0"));
  ASSERT_TRUE(w.ReachesPhase(kPod, "other", "Running"));
  w.Delete(kPod, "other");
  w.Patch(kNode, "n0", "status: {conditions: [{type: Ready, status: 'True', message: beat}]}",
          "status");
  w.RunFor(1min);
  EXPECT_EQ(w.List(kPod).size(), 1);
  EXPECT_EQ(reconciles(), earlier);
}

const Accidents kAccidents{.keys = {"IP", "podIP", "podIPs", "startedAt", "generation"},
                           .order_of_lists = true};

// Two markers come, a probe fails, and one marker goes. Returns the end state.
Value Story(Crash& crash) {
  EmbeddedWorld w;
  Populate(w.cluster(), 2, 2);
  w.Apply(Marker());
  w.Apply(
      MarkerWith("probes/0/podConditionType", "second").WithPath({"metadata", "name"}, "second"));
  w.Start(kWithController);
  crash.Arm(w, kWithController);
  w.RunFor(30s);
  w.Patch(kPod, "p0-0", "metadata: {annotations: {probe.kstage.dev/m.idle: Failed}}");
  w.RunFor(30s);
  w.Delete(probes::kMarkerKind, "second");
  w.Delete(kPod, "p1-1");
  w.RunFor(30s);
  EXPECT_EQ(w.List(probes::kMarkerKind).size(), 1);
  EXPECT_EQ(w.Get(kPod, "p0-0")["metadata"]["annotations"]["cost"], "10");
  std::vector<Value> objects;
  for (const KindRef& kind : {kPod, probes::kMarkerKind, probes::kNodeProbeKind})
    objects.append_range(w.List(kind));
  return kAccidents.RemovedFrom(Value::Array(objects));
}

TEST(ProbeControllers, ACrashAtAnyWriteEndsInTheSameState) {
  ExpectCrashesToChangeNothing(Story, 20);
}

TEST(ProbeControllers, AMarkerOutlivesAListingThatTheCacheDoesNotShowYet) {
  EmbeddedWorld w(Faults{.lag_by_kind = {{"NodePodProbe", {.reply = {5s}, .watch = {5s}}}}});
  Populate(w.cluster(), 1, 1);
  w.Start(kWithController);
  w.RunFor(1min);
  const auto listed = [&] {
    return !w.Get(probes::kNodeProbeKind, "n0")["spec"]["podProbes"].empty();
  };
  w.Apply(Marker());
  w.RunFor(1s);
  w.Delete(probes::kMarkerKind, "m");
  w.RunFor(1s);
  ASSERT_TRUE(listed());
  EXPECT_EQ(w.List(probes::kMarkerKind).size(), 1);
  w.RunFor(30s);
  EXPECT_FALSE(listed());
  EXPECT_TRUE(w.List(probes::kMarkerKind).empty());
}

TEST(ProbeControllers, OneInstanceLeadsAndAnotherTakesOver) {
  EmbeddedWorld w({});
  Populate(w.cluster(), 1, 0);
  w.Patch(kNode, "n0", "status: {conditions: [{type: Ready, status: 'True'}]}", "status");
  struct Instance {
    std::unique_ptr<EmbeddedClient> client;
    std::unique_ptr<Engine> engine;
    bool reconciled() const {
      return engine->metrics().Render().contains(R"(controller="NodePodProbes")");
    }
  };
  const auto start = [&](const char* identity) {
    Configuration configuration = World::Configured(kWithController);
    configuration.stages.clear();
    configuration.election_namespace = "kube-node-lease";
    configuration.kubelet.identity = identity;
    Instance instance{w.cluster().Connect(Lagging())};
    instance.engine = std::make_unique<Engine>(w.executor(), *instance.client, configuration);
    w.RunFor(3s);
    return instance;
  };
  const auto restores_within = [&](Duration time) {
    w.Delete(probes::kNodeProbeKind, "n0");
    w.RunFor(time);
    return w.List(probes::kNodeProbeKind).size() == 1;
  };
  const Instance a = start("a");
  const Instance b = start("b");
  w.RunFor(1min);
  EXPECT_TRUE(a.reconciled() && !b.reconciled());

  // One that cannot renew steps down before its successor starts.
  a.client->faults().on_call = [](const ApiCall& call) {
    return call.kind == "Lease" ? std::optional(ApiError{.message = "cut off"}) : std::nullopt;
  };
  ASSERT_TRUE(w.Eventually([&] { return b.reconciled(); }));
  const std::string metrics = a.engine->metrics().Render();
  EXPECT_TRUE(restores_within(3s));
  const auto line = [](const std::string& text) {
    const size_t at = text.find(R"(kstage_reconciles_total{controller="NodePodProbes"})");
    return text.substr(at, text.find('\n', at) - at);
  };
  EXPECT_EQ(line(a.engine->metrics().Render()), line(metrics));

  const Instance c = start("c");
  EXPECT_TRUE(b.engine->Stop(w.executor().Now() + 2s));
  EXPECT_TRUE(restores_within(3s)) << "a clean stop hands over at once";
  EXPECT_TRUE(c.reconciled());
}

}  // namespace
}  // namespace kstage::testing
