#include <set>

#include "embedded_fixture.h"

namespace kstage {
namespace {

using testing::EmbeddedWorld;
using testing::Must;
using testing::Yaml;
using Verb = Request::Verb;
using Events = std::vector<std::string>;

class Connection : public ::testing::Test, protected EmbeddedWorld {
 protected:
  void Make(const std::string& name) { Must(cluster.Handle(CreateMap(name))); }
};

TEST_F(Connection, NothingHappensOnceTheClientIsDestroyed) {
  const auto watched = WatchFrom("");
  Make("seen-by-nobody");
  client->Send(CreateMap("a"), [](const auto&) { FAIL(); });
  client.reset();
  Settle();
  EXPECT_TRUE(Map("a").is_null());
  EXPECT_TRUE(watched->events.empty());
  EXPECT_FALSE(watched->end);
}

TEST_F(Connection, AWatchCanBeDestroyedInItsOwnCallback) {
  Make("a");
  Make("b");
  int events = 0;
  std::unique_ptr<Watch> watch;
  watch = client->StartWatch(
      {.resource = maps}, "",
      [&](const WatchEvent&) {
        watch.reset();
        ++events;
      },
      [](const auto&) { FAIL(); });
  Settle();
  EXPECT_EQ(events, 1);
}

TEST_F(Connection, PagesShowOneInstantWhateverChangesBetweenThem) {
  for (const char* name : {"a", "b", "c", "e"}) Make(name);
  const Page whole = Must(ListMaps());
  Page page = Must(ListMaps(1));
  Must(cluster.Handle(MapRequest(Verb::kDelete, "b")));
  Must(cluster.Handle(MapRequest(Verb::kPatch, "c", Yaml("{data: {k: v}}"))));
  Make("d");
  std::vector<Value> items = page.items;
  while (!page.continue_token.empty()) {
    page = Must(ListMaps(2, page.continue_token));
    items.insert(items.end(), page.items.begin(), page.items.end());
  }
  EXPECT_EQ(items, whole.items);
  EXPECT_EQ(WatchFrom(page.resource_version)->events, (Events{"-b", "~c", "+d"}));
}

TEST_F(Connection, AContinueTokenExpires) {
  Make("a");
  Make("b");
  const std::string token = Must(ListMaps(1)).continue_token;
  executor.RunFor(6min);
  EXPECT_EQ(ListMaps(1, token).error().code, 410);
}

TEST(History, AWatchFromBeforeItGets410) {
  EmbeddedWorld world({.watch_history = 2});
  std::vector<std::string> versions;
  for (const char* name : {"a", "b", "c", "d"}) {
    versions.emplace_back(
        Must(world.Send(world.CreateMap(name)))["metadata"]["resourceVersion"].str());
  }
  EXPECT_EQ(world.WatchFrom(versions[0])->end, 410);
  EXPECT_EQ(world.WatchFrom(versions[1])->events, (Events{"+c", "+d"}));
  world.cluster.Compact();
  EXPECT_EQ(world.WatchFrom(versions[2])->end, 410);
  EXPECT_FALSE(world.WatchFrom(versions[3])->end);
}

TEST_F(Connection, LagDelaysTheWriteTheReplyAndTheEvent) {
  const auto watched = WatchFrom("");
  client->faults().lag_by_kind["ConfigMap"] = {.request = {1s}, .reply = {2s}, .watch = {10s}};
  const Time start = executor.Now();
  EXPECT_EQ(Must(Send(CreateMap("a")))["metadata"]["creationTimestamp"], FormatTime(start + 1s));
  EXPECT_EQ(executor.Now(), start + 3s);
  executor.RunUntil([&] { return !watched->events.empty(); }, start + 1h);
  EXPECT_EQ(executor.Now(), start + 11s);
}

TEST_F(Connection, ALaggingWatchKeepsItsOrderAndEndsAfterItsEvents) {
  client->faults().lag.watch = {0s, 10s};
  const auto watched = WatchFrom("");
  Events expected;
  for (int i = 0; i < 30; ++i) {
    Make(std::to_string(i));
    expected.push_back("+" + std::to_string(i));
  }
  client->EndWatches();
  Make("late");
  executor.RunFor(10s);
  EXPECT_EQ(watched->events, expected);
  EXPECT_EQ(watched->end, 200);
}

TEST_F(Connection, AnInjectedErrorHasNoEffectButALostReplyHas) {
  client->faults().error_rate = 1;
  std::set<int> codes;
  for (int i = 0; i < 40; ++i) codes.insert(Send(CreateMap("a")).error().code);
  EXPECT_EQ(codes, (std::set{429, 500, 503}));
  EXPECT_TRUE(Map("a").is_null());

  client->faults() = {.lost_reply_rate = 1};
  EXPECT_EQ(Send(CreateMap("a")).error().code, 0);
  EXPECT_TRUE(Send(MapRequest(Verb::kGet, "a")));
}

TEST_F(Connection, WatchesCanBeDroppedOrGone) {
  client->faults().watch_drop_rate = 1;
  const auto watched = WatchFrom("");
  Make("a");
  Settle();
  EXPECT_TRUE(watched->events.empty());
  EXPECT_TRUE(watched->end);
  client->faults() = {.gone_rate = 1};
  EXPECT_EQ(WatchFrom("1")->end, 410);
}

TEST_F(Connection, TheHookSeesAndCanRefuseEveryCall) {
  std::vector<ApiCall::Type> seen;
  client->faults().on_call = [&](const ApiCall& call) {
    seen.push_back(call.type);
    return ApiError{.code = 403};
  };
  EXPECT_FALSE(
      Await<std::vector<std::string>>([&](auto reply) { client->ListApiVersions(reply); }));
  EXPECT_FALSE(Await<std::vector<Resource>>([&](auto reply) { client->Discover("v1", reply); }));
  EXPECT_FALSE(ListMaps());
  EXPECT_EQ(WatchFrom("")->end, 403);
  EXPECT_EQ(Send(CreateMap("a")).error().code, 403);
  using enum ApiCall::Type;
  EXPECT_EQ(seen, (std::vector{kListApiVersions, kDiscover, kList, kWatch, kSend}));
}

TEST(CutOff, SilencesTheClientBeforeOrAfterItsWriteLands) {
  using enum EmbeddedClient::Cut;
  for (const auto cut : {kBeforeItLands, kAfterItLands}) {
    EmbeddedWorld world;
    bool called = false;
    world.client->CutOffAtWrite(2, cut, [&] {
      world.client.reset();
      called = true;
    });
    Must(world.Send(world.CreateMap("a")));
    Must(world.Send(world.MapRequest(Verb::kGet, "a")));
    const auto watched = world.WatchFrom("");
    for (const char* name : {"b", "c"}) {
      world.client->Send(world.CreateMap(name), [](const auto&) { FAIL(); });
    }
    world.Settle();
    EXPECT_TRUE(called);
    EXPECT_EQ(world.Map("b").is_null(), cut == kBeforeItLands);
    EXPECT_TRUE(world.Map("c").is_null());
    EXPECT_EQ(watched->events, Events{"+a"});
  }
}

TEST(Seed, DecidesEveryByte) {
  const auto run = [](uint64_t seed) {
    EmbeddedWorld world({.seed = seed});
    world.client->faults() = {.lag = {.request = {0s, 9s}}, .error_rate = 0.2};
    for (int i = 0; i < 50; ++i) {
      world.client->Send(
          world.MapRequest(Verb::kCreate, "", Yaml("{metadata: {generateName: a-}}")),
          [](const auto&) {});
    }
    world.executor.RunFor(1min);
    return ToJson(Value::Array(world.cluster.Objects()));
  };
  EXPECT_EQ(run(1), run(1));
  EXPECT_NE(run(1), run(2));
}

}  // namespace
}  // namespace kstage
