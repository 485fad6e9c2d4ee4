// Which occasions get a fault, and the files that hold them.
#include "gateway/dealer.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <ranges>

#include "gateway/call.h"
#include "gateway/plan_file.h"
#include "support/values.h"

namespace kstage::gateway {
namespace {

using enum FaultKind;
using testing::Must;

const std::set<FaultKind> kAll{kError, kConflict, kLostReply, kLag, kWatch, kCrash};

std::optional<Fault> DealTo(Dealer& dealer, std::string verb, std::string resource,
                            std::string name = "a") {
  Occasion occasion{"operator", std::move(verb), std::move(resource), std::move(name)};
  return dealer.Deal(occasion, PossibleEffects(occasion.verb, true));
}

// For five attempts on each of the names.
std::set<std::string> Drawn(uint64_t seed, const std::vector<int>& names) {
  Dealer dealer(Odds{.seed = seed, .kinds = kAll});
  std::set<std::string> faults;
  for (int attempt = 0; attempt < 5; ++attempt) {
    for (const int name : names) {
      if (const auto fault = DealTo(dealer, "update", "pods", std::to_string(name)))
        faults.insert(fault->ToString());
    }
  }
  return faults;
}

TEST(Dealer, DrawsATenthByTheSeedAndNotByTheOrderOfRequests) {
  std::vector<int> names(std::from_range, std::views::iota(0, 400));
  const std::set<std::string> faults = Drawn(7, names);
  EXPECT_NEAR(faults.size(), 200, 45);
  EXPECT_NE(Drawn(8, names), faults);
  std::ranges::reverse(names);
  EXPECT_EQ(Drawn(7, names), faults);
}

TEST(Dealer, SparesDiscoveryHealthAndLeasesUnlessTheyAreNamed) {
  const auto hits = [](std::string_view only, const std::string& verb,
                       const std::string& resource) {
    Odds odds{.rate = 1, .kinds = kAll};
    if (!only.empty()) odds.only = {Must(Only::Parse(only))};
    Dealer dealer(odds);
    return DealTo(dealer, verb, resource).has_value();
  };
  for (const char* resource : {"discovery", "health", "leases.coordination.k8s.io"}) {
    EXPECT_FALSE(hits("", "get", resource));
    EXPECT_FALSE(hits("*/*", "get", resource));
    EXPECT_TRUE(hits(fmt::format("get/{}", resource), "get", resource));
  }
  EXPECT_TRUE(hits("update/leases", "update", "leases.coordination.k8s.io"));
  EXPECT_TRUE(hits("update/deployments", "update", "deployments.apps/status"));
  EXPECT_TRUE(hits("watch/pods", "event", "pods"));
  EXPECT_FALSE(hits("*/pods/status", "update", "pods"));
  EXPECT_FALSE(hits("update/pods", "patch", "pods"));
  EXPECT_FALSE(hits("*/pod", "get", "pods"));
}

TEST(Dealer, OnceLimitedItStopsAndBreaksAWatchOnlyThrice) {
  Dealer dealer(Odds{.rate = 1, .kinds = {kError}});
  const auto count = [&](const char* verb) {
    return std::ranges::count_if(std::views::iota(0, 20),
                                 [&](int) { return DealTo(dealer, verb, "pods").has_value(); });
  };
  dealer.Limit(5);
  EXPECT_EQ(count("list"), 3);
  EXPECT_EQ(count("get"), 2);
  dealer.Limit(5);
  EXPECT_EQ(count("watch"), 0);
  EXPECT_EQ(count("get"), 5);
}

TEST(PlanFile, EveryEffectIsReadAsItWasWritten) {
  PlanFile plan{"shop", 7};
  for (const EffectInfo& info : Effects()) {
    const bool of_watch = std::ranges::contains(PossibleEffects("event", false), info.effect);
    plan.faults.push_back({{"operator", of_watch ? "event" : "update", "pods/status",
                            "default/web-*", std::ssize(plan.faults) + 1},
                           info.effect,
                           info.longest / 2});
  }
  Diagnostics diagnostics;
  const auto read =
      PlanFile::Read(Document::Parse("plan.yaml", plan.ToYaml(), diagnostics).at(0), diagnostics);
  ASSERT_TRUE(read) << diagnostics.at(0).Render();
  EXPECT_EQ(read->scenario, "shop");
  EXPECT_EQ(read->seed, 7);
  EXPECT_EQ(read->faults, plan.faults);
}

}  // namespace
}  // namespace kstage::gateway
