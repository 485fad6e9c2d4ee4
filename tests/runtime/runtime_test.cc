#include <gtest/gtest.h>

#include "runtime/controller.h"
#include "runtime/fixture.h"
#include "runtime/index.h"
#include "runtime/optional_kind.h"

namespace kstage::testing {
namespace {

using enum WatchEvent::Type;

Value Version(const char* uid, int version) {
  return ConfigMap("a", fmt::format("metadata: {{uid: {}, resourceVersion: '{}'}}", uid, version));
}

const ObjectKey& A() {
  static const ObjectKey kKey("", "a");
  return kKey;
}

TEST(Collection, ALateEventDoesNotUndoAReply) {
  Collection collection(kConfigMap);
  collection.AddReply(Version("new", 9));
  collection.AddEvent({kModified, Version("old", 5)});
  collection.AddEvent({kDeleted, Version("old", 6)});
  EXPECT_EQ(collection.Find(A()), Version("new", 9));
}

TEST(Collection, ALateReplyDoesNotReviveADeletedObject) {
  Collection collection(kConfigMap);
  collection.AddEvent({kAdded, Version("u", 5)});
  collection.AddEvent({kDeleted, Version("u", 7)});
  collection.AddReply(Version("u", 6));
  EXPECT_EQ(collection.size(), 0);
}

TEST(Collection, ALateEventOrListDoesNotReviveAnObjectThatWeDeleted) {
  Collection collection(kConfigMap);
  collection.AddEvent({kAdded, Version("u", 5)});
  collection.AddRemoval(A(), "u");
  collection.AddEvent({kModified, Version("u", 6)});
  collection.AddPage({.items = {Version("u", 6)}, .resource_version = "6"});
  collection.FinishList("6", {A()});
  EXPECT_EQ(collection.size(), 0);
  collection.AddEvent({kDeleted, Version("u", 7)});
  collection.AddEvent({kAdded, Version("v", 8)});
  EXPECT_EQ(collection.Find(A()), Version("v", 8));
}

TEST(Collection, AListRemovesWhatItLacksUnlessThatIsNewer) {
  Collection collection(kConfigMap);
  collection.AddReply(Version("u", 9));
  collection.FinishList("8", {});
  EXPECT_EQ(collection.size(), 1);
  collection.FinishList("10", {});
  EXPECT_EQ(collection.size(), 0);
}

TEST_F(RuntimeTest, AProjectionLetsReadersSleepThroughOtherChanges) {
  Index by_team(
      runtime.cache().Open(kConfigMap),
      {.keys = [](const Value& o, const Index&) { return std::vector{o["data"]["team"]}; },
       .projection = [](const Value& o) { return o["data"]["size"]; }});
  std::vector<size_t> seen;
  Controller controller(runtime, "teams", Priority::kNormal, [&](const Visit& visit) {
    seen.push_back(by_team.Lookup("red", visit.reader).size());
    return Plan();
  });
  controller.Wake(A());
  for (const char* data : {"{team: blue}", "{team: red}", "{beat: x}", "{size: big}",
                           "{team: blue}", "{size: small}"}) {
    w.RunFor(2s);
    w.Apply(ConfigMap("a", fmt::format("data: {}", data)));
  }
  w.RunFor(2s);
  EXPECT_EQ(seen, (std::vector<size_t>{0, 1, 1, 0}));
}

TEST_F(RuntimeTest, WakeUpsCoalesceAndUrgentPlansGoFirst) {
  std::string order;
  const auto create = [&](char mark) {
    return [&, mark](const Visit& visit) {
      order += mark;
      return Plan{.writes = {{.action = Write::Action::kCreate,
                              .kind = kConfigMap,
                              .key = visit.key,
                              .body = ConfigMap("")}}};
    };
  };
  Controller normal(runtime, "normal", Priority::kNormal, create('n'));
  Controller urgent(runtime, "urgent", Priority::kUrgent, create('U'));
  for (int i = 0; i < 12; ++i) normal.Wake({"default", fmt::format("n{}", i % 4)});
  w.RunFor(1ms);
  for (int i = 0; i < 3; ++i) urgent.Wake({"default", fmt::format("u{}", i)});
  w.RunFor(10s);
  EXPECT_EQ(order, "nnUUUnn");
  EXPECT_EQ(w.List(kConfigMap).size(), 7);
}

TEST_F(RuntimeTest, TheCacheEndsRightDespiteBrokenWatchesAndLists) {
  connection->faults().watch_drop_rate = 0.1;
  connection->faults().gone_rate = 0.3;
  connection->faults().error_rate = 0.2;
  for (int i = 0; i < 1200; ++i) w.Apply(ConfigMap(fmt::format("c{}", i)));
  const auto collection = runtime.cache().Open(kConfigMap);
  for (int i = 0; i < 200; ++i) {
    w.Delete(kConfigMap, fmt::format("c{}", i));
    w.Patch(kConfigMap, fmt::format("c{}", 1199 - i), "data: {k: v}");
    w.RunFor(100ms);
  }
  w.RunFor(10min);
  ASSERT_EQ(collection->size(), 1000);
  for (const Value& object : w.List(kConfigMap))
    ASSERT_EQ(collection->Find(ObjectKey::Of(object)), object);
}

TEST_F(RuntimeTest, AKindThatCannotBeWatchedIsPolled) {
  const KindRef kind{"example.com/v1", "Sample"};
  w.cluster().Serve({.api_version = kind.api_version,
                     .kind = kind.kind,
                     .plural = "samples",
                     .watchable = false});
  const auto collection = runtime.cache().Open(kind);
  w.RunFor(2s);
  Must(w.cluster().Load(Yaml("{apiVersion: example.com/v1, kind: Sample, metadata: {name: a}}")));
  w.RunFor(10s);
  EXPECT_EQ(collection->size(), 0);
  w.RunFor(5s);
  EXPECT_EQ(collection->size(), 1);
}

TEST_F(RuntimeTest, EventsOfOneObjectAreCountedAndLimited) {
  const Write event = Write::Event(w.Apply(ConfigMap("a")), "Normal", "Again", "again");
  for (int i = 0; i < 100; ++i) runtime.writer().events().Record(event);
  w.RunFor(6min);
  EXPECT_EQ(w.List(kEvent).at(0)["count"], 25);
  for (int i = 0; i < 100; ++i) runtime.writer().events().Record(event);
  w.RunFor(1min);
  EXPECT_EQ(w.List(kEvent).at(0)["count"], 26);
}

TEST_F(RuntimeTest, ManyMessagesWithOneReasonShareAnEvent) {
  const Value object = w.Apply(ConfigMap("a"));
  for (int i = 1; i <= 20; ++i) {
    runtime.writer().events().Record(Write::Event(object, "Normal", "Step", std::to_string(i)));
    w.RunFor(1s);
  }
  const std::vector<Value> events = w.List(kEvent);
  EXPECT_EQ(events.size(), 10);
  EXPECT_EQ(FindBy(events, "count", 11)["message"], "(combined from similar events): 20");
}

TEST_F(RuntimeTest, AKindIsGivenUpOnlyOnceItHasBeenForbiddenForLong) {
  w.Apply(ConfigMap("a"));
  const auto collection = runtime.cache().Open(kConfigMap);
  w.RunFor(5s);
  connection->faults().on_call = [](const ApiCall&) { return ApiError{.code = 403}; };
  connection->EndWatches();
  w.RunFor(25s);
  EXPECT_TRUE(collection->synced() && collection->size() == 1);
  w.RunFor(15s);
  EXPECT_EQ(collection->state(), Collection::State::kUnavailable);
}

TEST_F(RuntimeTest, AReaderOfAnOptionalKindHearsWhenThatComes) {
  OptionalKind widgets(runtime.cache().Open({"example.com/v1", "Widget"}));
  std::vector<bool> served;
  Controller controller(runtime, "test", Priority::kNormal, [&](const Visit& visit) {
    if (widgets.Known(visit.reader)) served.push_back(widgets.served());
    return Plan();
  });
  controller.Wake({"", "key"});
  w.RunFor(5min);
  EXPECT_EQ(served, std::vector{false});
  w.cluster().Serve({"example.com/v1", "Widget", "widgets"});
  w.RunFor(5min);
  EXPECT_EQ(served, (std::vector{false, true}));
}

TEST_F(RuntimeTest, AKindIsFollowedAgainSoonAfterALongOutage) {
  const auto collection = runtime.cache().Open(kConfigMap);
  w.RunFor(5s);
  connection->faults() = {};
  for (int i = 1; i <= 10; ++i) {
    connection->faults().on_call = [](const ApiCall&) { return ApiError{.code = 0}; };
    connection->EndWatches();
    w.RunFor(5min);
    w.Apply(ConfigMap(fmt::format("c{}", i)));
    w.cluster().Compact();
    connection->faults().on_call = nullptr;
    w.RunFor(1500ms);
    ASSERT_EQ(collection->size(), i);
    w.RunFor(5s);
  }
}

TEST_F(RuntimeTest, ADeleteThatLandedByHalfIsFinished) {
  connection->faults().half_delete_rate = 1;
  const Write write = Write::To(w.Apply(Pod("p", "")), Write::Action::kDelete);
  std::optional<PlanResult> result;
  const auto execute = [&](std::vector<Write> writes) {
    runtime.writer().Execute(std::move(writes), Priority::kNormal,
                             [&](PlanResult done) { result = std::move(done); });
    w.RunFor(5s);
  };
  execute({write});
  EXPECT_EQ(w.Get(kPod, "p")["metadata"]["deletionGracePeriodSeconds"], 0);
  execute(result->remaining);
  EXPECT_EQ(result->outcome, PlanResult::Outcome::kDone);
  EXPECT_TRUE(w.Get(kPod, "p").is_null());
}

}  // namespace
}  // namespace kstage::testing
