// The search for faults, with runs whose outcomes are scripted.
#include "scenario/fault_hunt.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.h"

namespace kstage {
namespace {

using gateway::Fault;
using Plan = std::vector<Fault>;

Plan Numbered(int count) {
  Plan faults;
  for (int i = 1; i <= count; ++i)
    faults.push_back({{"operator", "update", "pods", "a", i}, gateway::Effect::kCrashAfter});
  return faults;
}

FaultHunt HuntOf(const std::function<Outcome(const Plan&)>& run) {
  return {[run](uint64_t, const gateway::Orders& orders) { return run(std::get<Plan>(orders)); },
          [] { return false; }};
}

TEST(FaultHunt, CutsDownToExactlyTheFaultsThatMatter) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Plan all = Numbered(1 + static_cast<int>(random.Below(30)));
    std::set<int64_t> guilty;
    for (uint64_t i = random.Below(3); i > 0; --i)
      guilty.insert(all[random.Below(all.size())].at.attempt);
    const auto is_guilty = [&](const Fault& fault) { return guilty.contains(fault.at.attempt); };
    int runs = 0;
    const FaultHunt::Cause cause =
        HuntOf([&](const Plan& plan) {
          ++runs;
          return Outcome{
              .failure = std::ranges::count_if(plan, is_guilty) == std::ssize(guilty) ? "no" : "",
              .faults = plan};
        }).CutDown({{.failure = "no", .faults = all}});
    EXPECT_EQ(cause.faults.size(), guilty.size()) << seed;
    EXPECT_TRUE(std::ranges::all_of(cause.faults, is_guilty)) << seed;
    EXPECT_EQ(cause.failed, guilty.empty() ? 0 : 3) << seed;
    EXPECT_LE(runs, 33) << seed;
  }
}

TEST(FaultHunt, AFailureThatDoesNotComeAgainKeepsItsFaultsAndSaysSo) {
  int runs = 0;
  const FaultHunt::Cause cause = HuntOf([&](const Plan&) {
                                   return Outcome{.crashes = ++runs};
                                 }).CutDown({{.failure = "no", .faults = Numbered(100)}});
  EXPECT_EQ(cause.faults.size(), 100);
  EXPECT_EQ(std::pair(cause.failed, cause.tried), std::pair(0, 3));
  EXPECT_EQ(runs, 33);
}

TEST(FaultHunt, SaysHowManyCrashPointsDidNotComeAgain) {
  const FaultHunt::Finding finding = HuntOf([](const Plan& plan) {
                                       Outcome outcome;
                                       for (const Fault& point : Numbered(3))
                                         outcome.landed.push_back(point.at);
                                       if (!plan.empty() && plan[0].at.attempt != 2)
                                         outcome.faults = plan;
                                       return outcome;
                                     }).AtCrashPoints(0, {});
  EXPECT_TRUE(finding.outcome.passed());
  EXPECT_EQ(finding.summary, "2 crash points; 1 more did not come again");
}

TEST(FaultHunt, APassWithoutAnyFaultIsAFailure) {
  const FaultHunt hunt([](uint64_t, const gateway::Orders&) { return Outcome(); },
                       [] { return false; });
  EXPECT_TRUE(hunt.ByChance(0, 5, std::nullopt, {}).outcome.failure.contains("no fault was drawn"));
  EXPECT_TRUE(hunt.AtCrashPoints(0, {}).outcome.failure.contains("no program made a write"));
  EXPECT_TRUE(hunt.ByPlan({.faults = Numbered(1)}, 1)
                  .outcome.failure.contains("none of the plan's requests"));
}

}  // namespace
}  // namespace kstage
