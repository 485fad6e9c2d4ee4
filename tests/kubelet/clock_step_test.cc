// Someone sets the clock while an engine runs.
#include <gtest/gtest.h>

#include "world/world.h"

namespace kstage::testing {
namespace {

class SettableClock final : public Executor {
 public:
  explicit SettableClock(Executor& steady) : steady_(steady) {}

  void Step(Duration step) { steps_ += step; }

  Time Now() const override { return steady_.Now() + steps_; }
  Duration clock_steps() const override { return steps_; }
  void Post(Task task) override { steady_.Post(std::move(task)); }
  TimerId Schedule(Time when, Task task) override {
    return steady_.Schedule(SaturatingAdd(when, -steps_), std::move(task));
  }
  void Cancel(TimerId timer) override { steady_.Cancel(timer); }
  bool RunUntil(const std::function<bool()>& done, Time deadline) override {
    return steady_.RunUntil(done, SaturatingAdd(deadline, -steps_));
  }

 private:
  Executor& steady_;
  Duration steps_{};
};

TEST(ClockStep, ChangesNeitherLeasesNorDelays) {
  for (const Duration step : {Duration(-1h), Duration(-8s), Duration(1h)}) {
    EmbeddedWorld w;
    w.Apply(Node("n"));
    w.Apply(ConfigMap("a"));
    Configuration configuration = World::Configured({.text = StageText("late", "ConfigMap", R"(
           selector: {matchExpressions: [{key: .data.late, operator: DoesNotExist}]}
           delay: {durationMilliseconds: 30000}
           steps: [{patch: {template: 'data: {late: done}'}}])"),
                                                     .packs = {"fast"},
                                                     .options = "nodeLeaseDurationSeconds: 40"});
    configuration.kubelet.election_namespace = "kube-system";
    SettableClock clock(w.executor());
    const auto connection = w.cluster().Connect();
    const Engine engine(clock, *connection, configuration);
    const auto renewed = [&](const char* lease) {
      return LeaseView(w.Get(kLease, lease)).renewed();
    };

    w.RunFor(5s);
    clock.Step(step);
    w.Apply(Pod("p", "n"));
    w.Patch(kConfigMap, "a", "data: {touched: 'yes'}");
    w.RunFor(1s);
    EXPECT_EQ(w.Get(kPod, "p")["status"]["phase"], "Running");
    w.RunFor(5s);
    EXPECT_LE(std::chrono::abs(clock.Now() - renewed("kube-node-lease/n")), 1s);
    EXPECT_LE(std::chrono::abs(clock.Now() - renewed("kube-system/kstage-stages-configmap")), 4s);
    w.RunFor(18s);
    EXPECT_FALSE(w.Get(kConfigMap, "a")["data"].has("late"));
    w.RunFor(2s);
    EXPECT_TRUE(w.Get(kConfigMap, "a")["data"].has("late"));
  }
}

TEST(ClockStep, ALeaseFromTheFutureExpiresLikeAnyOther) {
  EmbeddedWorld w;
  w.Apply(Node("n"));
  w.Apply(Yaml(R"({apiVersion: coordination.k8s.io/v1, kind: Lease,
      metadata: {name: 'n', namespace: kube-node-lease},
      spec: {holderIdentity: dead, leaseDurationSeconds: 40, renewTime: '2025-01-02T00:00:00.000000Z'}})"));
  w.Start({.packs = {"fast"}, .options = "nodeLeaseDurationSeconds: 40"});
  w.RunFor(35s);
  EXPECT_FALSE(ObjectView(w.Get(kNode, "n")).ready());
  w.RunFor(10s);
  EXPECT_TRUE(ObjectView(w.Get(kNode, "n")).ready());
}

}  // namespace
}  // namespace kstage::testing
