#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "results/script.h"
#include "results/states.h"

namespace kstage::testing {
namespace {

std::string Unschedulable(std::string_view message) {
  return fmt::format(
      "status: {{conditions: [{{type: PodScheduled, status: 'False', message: {:?}}}]}}", message);
}

// Four pods of one CPU take turns on a node of two, for a minute each. A fifth never fits.
std::string RunByHand(Script& script) {
  script.Put(kNode, "node", R"({metadata: {annotations: {kstage.dev/hourly-price: "3"}},
                             status: {allocatable: {cpu: "2", pods: "10"}}})");
  script.At(0);
  script.Put(kDeployment, "web", "{spec: {replicas: 3}, status: {readyReplicas: 2}}");
  for (const char* name : {"a", "b", "c", "d"}) script.Put(kPod, name, Requesting("cpu: 1000m"));
  script.Put(kPod, "e", Requesting("cpu: 3"));
  script.Put(kPod, "e", Unschedulable("0/1 nodes are available: 1 Insufficient cpu."));
  for (const auto& [time, names] : {std::pair(0, "ab"), std::pair(60, "cd")}) {
    script.At(time);
    for (const char name : std::string_view(names)) {
      script.Put(kPod, {name}, "spec: {nodeName: node}");
      script.Put(kPod, {name}, kReadyPod);
    }
    script.At(time + 60);
    for (const char name : std::string_view(names))
      script.Put(kPod, {name}, "status: {phase: Succeeded}");
  }
  return script.EndAt(600);
}

TEST(Outcome, OfARunWorkedOutByHandIsExact) {
  Script script;
  EXPECT_EQ(Json(OutputOf({"report", RunByHand(script), "-o", "json"})), Json(R"({
    "seconds": 600,
    "pods": {"created": 5, "bound": 4, "neverBound": 1, "neverReady": 1, "restarts": 0, "evicted": 0,
             "wait":    {"count": 4, "mean": 30, "p50": 0, "p90": 60, "p99": 60, "max": 60},
             "startup": {"count": 4, "mean": 30, "p50": 0, "p90": 60, "p99": 60, "max": 60}},
    "nodes": {"peak": 1, "hours": 0.1667, "busyHours": 0.03333, "cost": 0.5, "unpriced": 0},
    "requested": {"cpu": 0.2},
    "end": {"pods": {"Pending": 1, "Succeeded": 4},
            "pending": [{"reason": "Insufficient cpu", "count": 1}], "notReady": 0,
            "shortWorkloads": [{"kind": "Deployment", "namespace": "shop", "name": "web", "ready": 2, "wanted": 3}],
            "failedJobs": []},
    "warnings": [], "recording": {"cut": false, "blindSeconds": 0, "unread": []}})"));
}

TEST(Outcome, CountsPodsThatWereThereOnlyIfTheyAreLoadedAndYetToStart) {
  for (const bool loaded : {false, true}) {
    Script script(loaded);
    script.Put(kPod, "waits", Requesting("cpu: 1"));
    script.Put(kPod, "starts", "spec: {nodeName: x}");
    script.Put(kPod, "runs", fmt::format("spec: {{nodeName: x}}\n{}", kReadyPod));
    script.Put(kPod, "done", "{spec: {nodeName: x}, status: {phase: Succeeded}}");
    script.At(7.25);
    script.Put(kPod, "waits", "spec: {nodeName: x}");
    script.Put(kPod, "starts", kReadyPod);
    const Value pods = OutcomeIn(script.EndAt(10))["pods"];
    EXPECT_EQ(pods["created"], loaded ? 2 : 0);
    EXPECT_EQ(pods["neverReady"], loaded ? 1 : 0);
    EXPECT_EQ(pods["wait"]["max"], loaded ? 7.25 : Value());
    EXPECT_EQ(pods["startup"]["p50"], loaded ? 7.25 : Value());
  }
}

TEST(Outcome, KeepsWhatWentWrongAndIsGone) {
  constexpr std::string_view kFailed =
      "status: {conditions: [{type: Failed, status: 'True', reason: Late}]}";
  Script script;
  script.Put(kJob, "old", kFailed);
  script.Put(kPod, "p", "{spec: {nodeName: x}, status: {containerStatuses: [{restartCount: 5}]}}");
  script.At(1);
  script.Put(kJob, "new", kFailed);
  script.Put(kPod, "q", "{}");
  script.Put(kPod, "p", R"(status: {containerStatuses: [{restartCount: 7}],
                                    conditions: [{type: DisruptionTarget, status: 'True'}]})");
  script.Put(results::kCoreEvent, "e", "{type: Warning, reason: BackOff, count: 2}");
  script.Put(results::kCoreEvent, "e", "count: 5");
  for (const char* name : {"old", "new", "p", "q", "e"}) script.Remove(name);
  const std::string path = script.EndAt(2);
  const Value outcome = OutcomeIn(path);
  EXPECT_EQ(outcome["end"]["failedJobs"], Yaml("[{namespace: shop, name: new, reason: Late}]"));
  EXPECT_EQ(outcome["warnings"], Yaml("[{reason: BackOff, count: 5}]"));
  EXPECT_TRUE(OutputOf({"report", path}).ends_with(R"(
Ended badly:
  Job shop/new failed: Late
  1 pod evicted
  2 restarts of containers
  1 pod never got a node
Warning Events: BackOff ×5
)"));
}

std::string RunOfTwoPools(Script& script) {
  script.Put(kNode, "small", R"({metadata: {labels: {pool: a, node.kubernetes.io/instance-type: s}},
                                 status: {allocatable: {cpu: "2"}}})");
  script.Put(kNode, "large", R"({metadata: {labels: {pool: b}},
                                 status: {allocatable: {cpu: "6", example.com/gpu: "4"}}})");
  script.At(0);
  script.Put(kPod, "x", Requesting("cpu: 1"));
  script.Put(kPod, "x", "{metadata: {labels: {team: red}}, spec: {nodeName: small}}");
  script.Put(kPod, "y", Requesting("cpu: 3, example.com/gpu: 1"));
  script.Put(kPod, "z", Requesting("cpu: 9"));
  script.At(1800);
  script.Put(kPod, "y", "{metadata: {labels: {team: blue}}, spec: {nodeName: large}}");
  return script.EndAt(3600);
}

TEST(Outcome, SplitsByALabelOfNodesOrOfPods) {
  Script script;
  const std::string path = RunOfTwoPools(script);
  const Value pools = OutcomeIn(path, "pool")["groups"];
  EXPECT_EQ(pools["a"]["requested"], Yaml("cpu: 0.5"));
  EXPECT_EQ(pools["b"]["requested"], Yaml("{cpu: 0.25, example.com/gpu: 0.125}"));
  EXPECT_EQ(pools["b"]["pods"]["wait"]["max"], 1800);
  EXPECT_EQ(pools["b"]["nodes"]["busyHours"], 0.5);
  EXPECT_EQ(pools["(none)"]["pods"]["neverBound"], 1);

  const Value teams = OutcomeIn(path, "team")["groups"];
  EXPECT_EQ(teams["red"]["requested"]["cpu"], 0.125);
  EXPECT_EQ(teams["blue"]["requested"]["cpu"], 0.1875);
  EXPECT_FALSE(teams["red"].has("nodes"));
  EXPECT_TRUE(Kstage({"report", path, "--group-by", "tema"})
                  .err.contains("no pod or node has the label tema"));
}

TEST(Outcome, TakesPricesFromAFileAndCountsNodesWithoutOne) {
  Script script;
  const std::string path = RunOfTwoPools(script);
  EXPECT_TRUE(OutcomeIn(path)["nodes"]["cost"].is_null());
  const ScratchFolder folder;
  const Finished run =
      Kstage({"report", path, "-o", "json", "--prices", folder.Write("p", "s: 0.25")});
  EXPECT_EQ(Json(run.out)["nodes"]["cost"], 0.25);
  EXPECT_EQ(Json(run.out)["nodes"]["unpriced"], 1);
  EXPECT_TRUE(run.err.contains("the cost leaves out 1 node without a price")) << run.err;
  for (const char* bad : {"s: 0,25", "s: -1", "[1]", ""}) {
    const Finished refused = Kstage({"report", path, "--prices", folder.Write("p", bad)});
    EXPECT_EQ(refused.exit_code, 1) << bad;
    EXPECT_EQ(refused.out, "");
  }
}

TEST(PendingReason, LeavesOutTheCountsOfNodes) {
  for (const auto& [message, reason] : std::initializer_list<std::pair<const char*, const char*>>{
           {"0/9 nodes are available: 2 Too many pods, 7 Insufficient nvidia.com/gpu. no new "
            "claims to "
            "deallocate, preemption: 0/9 nodes are available: 9 No preemption victims found.",
            "Insufficient nvidia.com/gpu, Too many pods"},
           {"no nodes available to schedule pods", "no nodes available to schedule pods"}}) {
    EXPECT_EQ(results::PendingReason(PodView(Yaml(Unschedulable(message)))), reason);
  }
}

// A cluster that changes at random on whole seconds, and adds up its state after each.
class NaiveModel {
 public:
  NaiveModel(Script& script, uint64_t seed) : script_(script), random_(seed) {}

  void LiveThrough(int second) {
    script_.At(now_ = second);
    for (uint64_t n = random_.Below(4); n > 0; --n) {
      if (random_.Chance(0.25)) {
        ChangeNode();
      } else {
        ChangePod();
      }
    }
    peak = std::max<int64_t>(peak, std::ssize(nodes_));
    for (const auto& [name, cpus] : nodes_) {
      node_seconds += 1;
      allocatable += cpus;
      cost += cpus / 3600.0;
      if (std::ranges::any_of(pods,
                              [&](const Pod& pod) { return pod.holds() && pod.node == name; }))
        busy_seconds += 1;
    }
    for (const Pod& pod : pods) requested += pod.holds() ? pod.cpus : 0;
  }

  struct Pod {
    bool holds() const { return !node.empty() && !ended && !gone; }

    int created = 0;
    int cpus = 0;
    std::string node;
    bool ready = false;
    bool ended = false;
    bool gone = false;
  };
  std::vector<Pod> pods;
  std::vector<int> waits, startups;
  int64_t peak = 0;
  double node_seconds = 0, busy_seconds = 0, allocatable = 0, requested = 0, cost = 0;

 private:
  std::string AnyNode() { return fmt::format("node-{}", random_.Below(4)); }

  void ChangeNode() {
    const std::string name = AnyNode();
    if (random_.Chance(0.4) && nodes_.erase(name) > 0) return script_.Remove(name);
    nodes_[name] = 1 + static_cast<int>(random_.Below(8));
    script_.Put(kNode, name,
                fmt::format("{{metadata: {{annotations: {{kstage.dev/hourly-price: '{0}'}}}}, "
                            "status: {{allocatable: {{cpu: '{0}'}}}}}}",
                            nodes_[name]));
  }

  void ChangePod() {
    const size_t index = random_.Below(std::min<size_t>(pods.size(), 6) + 1);
    if (index == 0) pods.push_back({now_});
    const size_t number = pods.size() - std::max<size_t>(index, 1);
    Pod& pod = pods[number];
    const std::string name = fmt::format("pod-{}", number);
    if (pod.gone) return;
    if (index == 0 || random_.Chance(0.1)) {
      pod.cpus = static_cast<int>(random_.Below(4));
      script_.Put(kPod, name, Requesting(fmt::format("cpu: {}", pod.cpus)));
    } else if (pod.ended || random_.Chance(0.1)) {
      pod.gone = true;
      script_.Remove(name);
    } else if (pod.node.empty()) {
      waits.push_back(now_ - pod.created);
      pod.node = AnyNode();
      script_.Put(kPod, name, fmt::format("spec: {{nodeName: {}}}", pod.node));
    } else if (random_.Chance(0.7)) {
      if (!std::exchange(pod.ready, true)) startups.push_back(now_ - pod.created);
      script_.Put(kPod, name, kReadyPod);
    } else {
      pod.ended = true;
      script_.Put(kPod, name, "status: {phase: Failed, conditions: []}");
    }
  }

  Script& script_;
  Random random_;
  int now_ = 0;
  std::map<std::string, int> nodes_;
};

void ExpectRounded(const Value& figure, double exact) {
  EXPECT_NEAR(figure.number(), exact, std::min(5.1e-5, exact * 5.1e-4));
}

// A percentile is the least time that so many percent of all do not exceed.
void ExpectDistribution(const Value& figures, const std::vector<int>& times) {
  ASSERT_EQ(figures["count"], times.size());
  if (times.empty()) return;
  ExpectRounded(figures["mean"], std::ranges::fold_left(times, 0.0, std::plus()) / times.size());
  for (const auto& [key, percent] :
       std::map<std::string, int>{{"p50", 50}, {"p90", 90}, {"p99", 99}, {"max", 100}}) {
    int least = 0;
    while (100 * std::ranges::count_if(times, [&](int time) { return time <= least; }) <
           percent * std::ssize(times))
      ++least;
    EXPECT_EQ(figures[key], least) << key;
  }
}

TEST(Outcome, AgreesWithANaiveModel) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Script script;
    NaiveModel model(script, seed);
    const int seconds = 1 + 3 * static_cast<int>(seed);
    for (int second = 0; second < seconds; ++second) model.LiveThrough(second);
    const Value outcome = OutcomeIn(script.EndAt(seconds));

    EXPECT_EQ(outcome["pods"]["created"], model.pods.size());
    EXPECT_EQ(outcome["pods"]["neverBound"], model.pods.size() - model.waits.size());
    ExpectDistribution(outcome["pods"]["wait"], model.waits);
    ExpectDistribution(outcome["pods"]["startup"], model.startups);
    EXPECT_EQ(outcome["nodes"]["peak"], model.peak);
    ExpectRounded(outcome["nodes"]["hours"], model.node_seconds / 3600);
    ExpectRounded(outcome["nodes"]["busyHours"], model.busy_seconds / 3600);
    ExpectRounded(outcome["nodes"]["cost"], model.cost);
    if (model.allocatable > 0)
      ExpectRounded(outcome["requested"]["cpu"], model.requested / model.allocatable);
    Value phases = Value::Object();
    for (const NaiveModel::Pod& pod : model.pods) {
      const char* phase = pod.ended ? "Failed" : pod.ready ? "Running" : "Pending";
      if (!pod.gone) phases = phases.With(phase, phases[phase].integer() + 1);
    }
    EXPECT_EQ(outcome["end"]["pods"], phases);
  }
}

TEST(Report, ComparesTwoRunsAndChecksThem) {
  Script first, second;
  const std::string a = RunByHand(first), b = RunOfTwoPools(second);
  const Value both = Json(OutputOf({"report", a, b, "-o", "json"}));
  EXPECT_EQ(both["run"], OutcomeIn(a));
  EXPECT_EQ(both["difference"]["pods"]["wait"]["max"], 1740);
  EXPECT_EQ(both["difference"]["end"]["pods"], Yaml("{Pending: 2, Succeeded: -4}"));
  EXPECT_TRUE(OutputOf({"report", a, b, "-o", "csv"}).contains("\n,pods.wait.max,,60,1800,1740\n"));
  EXPECT_TRUE(OutputOf({"report", a, b}).contains(" +29m0s\n"));

  OutputOf({"report", a, b, "--check", "run.pods.wait.p99 < other.pods.wait.p99 * 0.5", "--check",
            "size(run.end.failedJobs) == 0 && run.pods.wait.max == 60"});
  struct Case {
    const char* check;
    int exit_code;
    const char* says;
  };
  for (const Case& c : {Case{"run.pods.wait.p99 < 30", 1, "is false; run.pods.wait.p99 is 60"},
                        Case{"run.pods.wiat.p99 < 30", 1, "cannot be decided"},
                        Case{"run.seconds", 1, "cannot be decided"},
                        Case{"other.seconds > 0", 2, "needs a second recording"},
                        Case{"run.seconds <", 2, "--check"}}) {
    const Finished run = Kstage({"report", a, "--check", "true", "--check", c.check});
    EXPECT_EQ(run.exit_code, c.exit_code) << c.check;
    EXPECT_TRUE(run.err.contains(c.says)) << run.err;
  }
}

TEST(Report, NoCheckOfWaitsHoldsIfNoPodWasBound) {
  Script script;
  script.At(0);
  script.Put(kPod, "p", "{}");
  const Finished run = Kstage({"report", script.EndAt(60), "--check", "run.pods.wait.p99 < 30"});
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(run.err.contains("run.pods.wait.p99 is null")) << run.err;
}

TEST(Report, ObjectsTextStaysText) {
  Script script;
  script.At(0);
  for (const char* lead : {"=", "+", "-", "@", " \t="}) {
    script.Put(kPod, lead, Unschedulable(fmt::format("{}SUM(1,\"2\")\n\x1b[2J</script>", lead)));
    script.Put(kPod, lead, R"(metadata: {labels: {"=k": "\e[1m\x7f\u009b"}})");
  }
  const std::string path = script.EndAt(1);
  for (const char* format : {"text", "json", "csv"}) {
    const std::string out = OutputOf({"report", path, "-o", format, "--group-by", "=k"});
    EXPECT_TRUE(out.contains("SUM(1,"));
    EXPECT_FALSE(out.contains('\x1b') || out.contains('\x7f') || out.contains("\u009b")) << format;
  }
  EXPECT_EQ(Json(OutputOf({"report", path, "-o", "json", "--group-by", "=k"})),
            OutcomeIn(path, "=k"));
  const std::string csv = OutputOf({"report", path, "-o", "csv", "--group-by", "=k"});
  for (const char* lead : {"=", "+", "-", "@", " \t="}) {
    EXPECT_TRUE(
        csv.contains(fmt::format(R"(,end.pending,"'{}SUM(1,""2"")\n\x1b[2J</script>",1)", lead)))
        << csv;
  }
  EXPECT_TRUE(csv.contains("\n'=k=") && !csv.contains("\n="));
  EXPECT_FALSE(OutputOf({"report", path, "-o", "html"}).contains("J</script>"));
}

}  // namespace
}  // namespace kstage::testing
