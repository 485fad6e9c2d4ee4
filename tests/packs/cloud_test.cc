// The packs `load-balancer` and `spot`, on more objects and more time than a Scenario has.
#include <map>
#include <set>

#include "world/world.h"

namespace kstage::testing {
namespace {

TEST(LoadBalancerPack, GivesDistinctAddressesToServicesThatArriveWhileItLags) {
  constexpr int kServices = 600;
  EmbeddedWorld w;
  w.Start({.packs = {"load-balancer"}});
  for (int i = 0; i < kServices; ++i) {
    w.Apply(Yaml("{apiVersion: v1, kind: Service, spec: {type: LoadBalancer, ports: [{port: 80}]}}")
                .WithPath({"metadata", "name"}, fmt::format("s{}", kServices - i)));
    w.RunFor(2ms);
  }
  w.RunFor(1min);
  std::set<std::string> addresses;
  for (const Value& service : w.List({"v1", "Service"})) {
    addresses.emplace(service["status"]["loadBalancer"]["ingress"].at(0)["ip"].str());
  }
  EXPECT_EQ(addresses.size(), kServices);
  EXPECT_FALSE(addresses.contains(""));
  EXPECT_EQ(w.log(), "");
}

constexpr std::string_view kSpotNode = "metadata: {labels: {spot.kstage.dev/enabled: 'true'}}";

// By node and Stage.
std::map<std::string, std::map<std::string, Duration>> SpotTimes(uint64_t seed) {
  EmbeddedWorld w(Faults(), seed);
  for (int i = 0; i < 10; ++i) w.Apply(Node(fmt::format("n{}", i), kSpotNode));
  w.Start({.packs = {"fast", "spot"}});
  w.RunFor(3h);
  EXPECT_TRUE(w.List(kNode).empty());
  std::map<std::string, std::map<std::string, Duration>> times;
  for (const World::Fired& fired : w.fired()) times[fired.name][fired.stage] = fired.time;
  return times;
}

TEST(SpotPack, TakesEachNodeAtATimeThatFollowsFromTheSeed) {
  std::set<Duration> notices;
  for (const auto& [node, times] : SpotTimes(1)) {
    const Duration notice = times.at("spot-give-notice");
    notices.insert(notice);
    EXPECT_TRUE(notice >= 10min && notice <= 2h) << node;
    EXPECT_EQ(times.at("spot-taint") - notice, 5s);
    EXPECT_EQ(times.at("spot-reclaim") - notice, 2min);
  }
  EXPECT_EQ(notices.size(), 10);
  EXPECT_EQ(SpotTimes(1), SpotTimes(1));
  EXPECT_NE(SpotTimes(1), SpotTimes(2));
}

TEST(SpotPack, ReportsABadLifetimeAndLeavesTheNode) {
  for (const auto& [annotations, says] : std::map<std::string, std::string>{
           {"{spot.kstage.dev/max-lifetime: soon}", "\"soon\" is not a duration"},
           {"{spot.kstage.dev/min-lifetime: 2m, spot.kstage.dev/max-lifetime: 1m}",
            "nor min-lifetime above"}}) {
    EmbeddedWorld w;
    w.Apply(Node("n", kSpotNode).WithPath({"metadata", "annotations"}, Yaml(annotations)));
    w.Start({.packs = {"fast", "spot"}});
    w.RunFor(3h);
    EXPECT_EQ(w.List(kNode).size(), 1);
    EXPECT_GT(w.Logged(says), 0) << w.log();
  }
}

}  // namespace
}  // namespace kstage::testing
