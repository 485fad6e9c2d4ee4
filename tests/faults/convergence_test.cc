// Under seeded faults, the embedded cluster ends as it does without them, and then goes quiet.
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "scenario/fault_plan.h"
#include "world/end_state.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

const Accidents kAccidents{.keys = {"podIP", "podIPs", "startedAt", "finishedAt", "containerID",
                                    "generation", "observedGeneration"},
                           .order_of_lists = true};

uint64_t Seeds() {
  const char* text = std::getenv("KSTAGE_FAULT_SEEDS");
  return text != nullptr ? std::stoull(text) : 10;
}

// Engines that share a cluster, each of which crashes and is replaced as its plan says.
class Fleet {
 public:
  Fleet(EmbeddedWorld& world, const std::string& base) : world_(world) {
    configuration_ =
        World::Configured({.text = StageText("stamp", "ConfigMap", R"(
      selector: {matchExpressions: [{key: .data.stamps, operator: DoesNotExist}]}
      steps: [{patch: {template: 'data: {stamps: x}'}}])"),
                           .packs = {base, "node-images"},
                           .options = "{nodeLeaseDurationSeconds: 40, cidr: 10.0.0.0/22}"});
    configuration_.kubelet.election_namespace = "kube-system";
  }

  void Add(FaultPlan plan) { Start(instances_.emplace_back(std::move(plan))); }
  // Of anything but Leases and nodes, whose heartbeats go on.
  int64_t writes() const { return writes_; }

 private:
  struct Instance {
    FaultPlan plan;
    std::unique_ptr<EmbeddedClient> client;
    std::unique_ptr<Engine> engine;
  };

  void Start(Instance& instance) {
    instance.engine.reset();
    Faults faults = instance.plan.faults;
    faults.on_call = [this, drawn = faults.on_call](const ApiCall& call) {
      if (call.is_write() && call.kind != "Lease" && call.kind != "Node") ++writes_;
      return drawn ? drawn(call) : std::nullopt;
    };
    instance.client = world_.cluster().Connect(faults);
    configuration_.kubelet.identity = fmt::format("instance-{}", ++configuration_.runtime.seed);
    instance.engine = std::make_unique<Engine>(world_.executor(), *instance.client, configuration_);
    if (instance.plan.crashes.empty()) return;
    const FaultPlan::Crash crash = instance.plan.crashes.back();
    instance.plan.crashes.pop_back();
    instance.client->CutOffAtWrite(crash.write, crash.cut, [this, &instance] { Start(instance); });
  }

  EmbeddedWorld& world_;
  Configuration configuration_;
  std::list<Instance> instances_;
  int64_t writes_ = 0;
};

void ExpectDistinctAddresses(EmbeddedWorld& w) {
  std::set<std::string_view> seen;
  const std::vector<Value> pods = w.cluster().Objects(kPod);
  for (const Value& pod : pods) {
    const std::string_view address = pod["status"]["podIP"].str();
    EXPECT_TRUE(!address.empty() && seen.insert(address).second) << ToJson(pod);
  }
}

// Pods start, finish, go, and come back under the same name, while others write to them too.
Value EndState(const std::string& base, std::optional<uint64_t> seed) {
  constexpr int kPods = 24;
  EmbeddedWorld w({}, seed.value_or(0));
  Fleet fleet(w, base);
  for (uint64_t i = 0; i < 3; ++i) {
    fleet.Add(seed ? DrawFaults(*seed * 3 + i, {kPod, kNode, kLease, kConfigMap}) : FaultPlan());
  }
  for (int i = 0; i < 6; ++i)
    w.Apply(Node(fmt::format("n{}", i), i == 0 ? "spec: {podCIDR: 10.1.0.0/24}" : "{}"));
  const auto name = [](int i) { return fmt::format("p{}", i); };
  const auto pod = [&](int i, const char* image) {
    return Pod(name(i), fmt::format("n{}", i % 6),
               fmt::format(R"(spec: {{terminationGracePeriodSeconds: 2,
      restartPolicy: Never, containers: [{{name: app, image: {}}}]}})",
                           image));
  };
  for (int i = 0; i < kPods; ++i) {
    w.Apply(pod(i, "first"));
    w.Apply(ConfigMap(name(i)));
    w.RunFor(150ms);
    w.Patch(kPod, name(i / 2), fmt::format("metadata: {{labels: {{touch-{}: x}}}}", i));
  }
  for (int i = 0; i < kPods; i += 4) {
    Must(w.user().Delete(kPod, {"default", name(i)}, Yaml("gracePeriodSeconds: 0")));
    w.Apply(pod(i, "second"));
    w.Delete(kPod, name(i + 1));
    w.RunFor(700ms);
  }
  w.RunFor(8min);
  ExpectDistinctAddresses(w);
  const int64_t writes = fleet.writes();
  const Value nodes = kAccidents.RemovedFrom(Value::Array(w.List(kNode)));
  w.RunFor(5min);
  EXPECT_EQ(fleet.writes(), writes);
  EXPECT_EQ(kAccidents.RemovedFrom(Value::Array(w.List(kNode))), nodes);

  std::vector<Value> objects = w.List(kPod);
  objects.append_range(w.List(kConfigMap));
  // Whether a pod that was deleted young got to pull its image is a matter of timing.
  for (const Value& node : w.List(kNode)) objects.push_back(node.WithoutPath({"status", "images"}));
  return kAccidents.RemovedFrom(Value::Array(objects));
}

class Convergence : public ::testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Base, Convergence, ::testing::Values("fast", "kubelet"),
                         [](const auto& base) { return base.param; });

TEST_P(Convergence, ThreeInstancesUnderFaultsEndAsWithoutThem) {
  const Value wanted = EndState(GetParam(), std::nullopt);
  ASSERT_EQ(wanted.size(), 18 + 24 + 6);
  for (uint64_t seed = 0; seed < Seeds() && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const Value state = EndState(GetParam(), seed);
    ASSERT_EQ(state.size(), wanted.size());
    for (size_t i = 0; i < state.size(); ++i) ASSERT_EQ(state.at(i), wanted.at(i));
  }
}

TEST(SharedCidr, IsFilledBeforeItIsOverrun) {
  EmbeddedWorld w({});
  Fleet fleet(w, "fast");
  fleet.Add({.faults = Lagging()});
  w.Apply(Node("n"));
  const Value pod = Pod("p", "n", "metadata: {namespace: default}");
  const auto add = [&](int from, int to) {
    for (int i = from; i < to; ++i)
      Must(w.cluster().Load(pod.WithPath({"metadata", "name"}, fmt::format("p{}", i))));
    w.RunFor(2min);
    ExpectDistinctAddresses(w);
  };
  add(0, 1023);
  for (int i = 0; i < 1000; i += 100) w.Delete(kPod, fmt::format("p{}", i));
  w.RunFor(2min);
  add(1023, 1033);
  EXPECT_EQ(w.Logged("--cidr is full"), 0);
  add(1033, 1034);
  EXPECT_EQ(w.Get(kPod, "p1033")["status"]["podIP"], "10.0.4.0");
  EXPECT_EQ(w.Logged("--cidr is full"), 1);
}

}  // namespace
}  // namespace kstage::testing
