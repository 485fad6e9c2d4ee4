#include <gtest/gtest.h>

#include "net/event_loop.h"
#include "runtime/controller.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

constexpr int kObjects = 200;
constexpr std::string_view kMark = "steps: [{patch: {template: 'data: {marked: x}'}}]";

struct Runaway {
  const char* name;
  std::string spec;
  const char* first_report;
};

class RunawayStage : public ::testing::TestWithParam<Runaway> {};

TEST_P(RunawayStage, IsReportedFiresNowhereAndLetsOtherStagesRun) {
  EmbeddedWorld world;
  for (int i = 0; i < kObjects; ++i) world.Apply(ConfigMap(fmt::format("c{}", i)));
  world.Start(StageText("runaway", "ConfigMap", fmt::format("{{lane: own, {}}}", GetParam().spec)) +
              StageText("other", "ConfigMap", R"({
                selector: {matchExpressions: [{key: .data.done, operator: DoesNotExist}]},
                steps: [{patch: {template: 'data: {done: x}'}}]})"));
  world.RunFor(10s);
  EXPECT_EQ(world.Firings("other"), kObjects);
  EXPECT_EQ(world.Firings("runaway"), 0);
  EXPECT_EQ(world.Logged(GetParam().first_report), 1) << world.log();
}

INSTANTIATE_TEST_SUITE_P(
    In, RunawayStage,
    ::testing::Values(
        Runaway{"jq",
                fmt::format("selector: {{matchExpressions: [{}]}}, {}",
                            "{key: 'until(false; .)', operator: DoesNotExist}", kMark),
                "more than 250 ms"},
        Runaway{"cel",
                fmt::format(
                    "selector: {{matchCEL: [{{expression: '{}'}}]}}, {}",
                    "cel.bind(l, lists.range(999), l.all(a, l.all(b, l.all(c, has(self.kind)))))",
                    kMark),
                "more than 10000000 steps"},
        Runaway{"template",
                "selector: {}, steps: [{patch: {template: '{{ range 999999999 }}{{ end }}'}}]",
                "more than 10000000 steps"}),
    [](const auto& run) { return run.param.name; });

// Leases are renewed by timers and over sockets, so those must not wait for a whole queue.
TEST(SlowReconciles, LetATimerRunAfterEachOfThem) {
  EventLoop loop;
  EmbeddedCluster cluster(loop, {});
  const auto connection = cluster.Connect();
  Metrics metrics;
  Runtime runtime(loop, *connection, metrics, {});
  int reconciles = 0;
  std::optional<int> seen_by_timer;
  Controller slow(runtime, "slow", Priority::kNormal, [&](const Visit&) {
    if (reconciles++ == 0) loop.Schedule(loop.Now(), [&] { seen_by_timer = reconciles; });
    for (const Time end = loop.Now() + 25ms; loop.Now() < end;) {
    }
    return Plan();
  });
  for (int i = 0; i < 10; ++i) slow.Wake({"", std::to_string(i)});
  loop.RunUntil([&] { return seen_by_timer.has_value(); }, loop.Now() + 1min);
  EXPECT_EQ(seen_by_timer, 1);
}

}  // namespace
}  // namespace kstage::testing
