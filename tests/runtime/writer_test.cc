#include <fmt/ranges.h>

#include "runtime/controller.h"
#include "runtime/dropped_fields.h"
#include "runtime/fixture.h"

namespace kstage::testing {
namespace {

using enum PlanResult::Outcome;

class WriterTest : public RuntimeTest {
 protected:
  PlanResult Execute(std::vector<Write> writes) {
    w.RunFor(2s);
    std::optional<PlanResult> result;
    runtime.writer().Execute(std::move(writes), Priority::kNormal,
                             [&](PlanResult done) { result = std::move(done); });
    w.executor().RunUntil([&] { return result.has_value(); }, w.executor().Now() + 1min);
    return result.value();
  }
  static Write Create(const std::string& name) {
    return Write::Create(ConfigMap(name, "metadata: {namespace: default}"));
  }
  static Write SetKey(const Value& object, const char* value) {
    return Write::To(object, Write::Action::kPatch, Value().WithPath({"data", "k"}, value));
  }
  void RefuseWritesTo(const std::string& name, const ApiError& error) {
    connection->faults().on_call = [=](const ApiCall& call) {
      const bool hit = call.is_write() && ObjectView(call.request->body).name() == name;
      return hit ? std::optional(error) : std::nullopt;
    };
  }

  std::shared_ptr<Collection> maps = ConfigMaps();
};

TEST_F(WriterTest, AnAnswerIsInTheCacheBeforeThePlanIsDone) {
  connection->faults().lag.watch = {1h};
  EXPECT_EQ(Execute({Create("a")}).outcome, kDone);
  EXPECT_EQ(maps->Find({"default", "a"}), w.Get(kConfigMap, "a"));
}

TEST_F(WriterTest, AWriteThatChangesNothingIsNotSent) {
  const PlanResult result = Execute({SetKey(w.Apply(ConfigMap("a", "data: {k: v}")), "v")});
  EXPECT_EQ(result.outcome, kDone);
  EXPECT_FALSE(result.wrote);
  EXPECT_EQ(connection->writes(), 0);
}

TEST_F(WriterTest, APlanStopsAtItsFirstFailureAndGoesOnFromThere) {
  RefuseWritesTo("b", {.code = 429});
  PlanResult result = Execute({Create("a"), Create("b"), Create("c")});
  EXPECT_EQ(result.outcome, kFailed);
  EXPECT_EQ(result.remaining.size(), 2);
  EXPECT_EQ(w.List(kConfigMap).size(), 1);
  connection->faults().on_call = nullptr;
  EXPECT_EQ(Execute(std::move(result.remaining)).outcome, kDone);
  EXPECT_EQ(w.List(kConfigMap).size(), 3);
}

TEST_F(WriterTest, AfterALostReplyAGeneratedNameIsNotCreatedTwice) {
  connection->faults().lost_reply_rate = 1;
  PlanResult result = Execute({Write::Create(ConfigMap("", "metadata: {generateName: x-}"))});
  ASSERT_EQ(result.outcome, kFailed);
  connection->faults().lost_reply_rate = 0;
  EXPECT_EQ(Execute(std::move(result.remaining)).outcome, kDone);
  EXPECT_EQ(w.List(kConfigMap).size(), 1);
  EXPECT_EQ(connection->writes(), 1);
}

TEST_F(WriterTest, AnUncertainWriteThatDidNotLandIsSentAgainOnlyInThePlansMidst) {
  RefuseWritesTo("b", {.code = 503});
  PlanResult first = Execute({Create("b")});
  PlanResult second = Execute({Create("a"), Create("b")});
  connection->faults().on_call = nullptr;
  EXPECT_EQ(Execute(std::move(first.remaining)).outcome, kConflict);
  EXPECT_TRUE(w.Get(kConfigMap, "b").is_null());
  EXPECT_EQ(Execute(std::move(second.remaining)).outcome, kDone);
  EXPECT_FALSE(w.Get(kConfigMap, "b").is_null());
}

TEST_F(WriterTest, AWriteNeverTouchesANamesakeThatTheCacheHasNotSeen) {
  const Value old = w.Apply(ConfigMap("a"));
  w.RunFor(2s);
  connection->faults().lag.watch = {1h};
  w.Delete(kConfigMap, "a");
  const Value namesake = w.Apply(ConfigMap("a"));
  EXPECT_EQ(Execute({SetKey(old, "v")}).outcome, kConflict);
  EXPECT_EQ(w.Get(kConfigMap, "a"), namesake);
  EXPECT_EQ(maps->Find({"default", "a"}), namesake) << "a conflict brings the cache up to date";
}

TEST_F(WriterTest, AGuardedPatchConflictsWithAChangeMadeMeanwhile) {
  const Value old = w.Apply(ConfigMap("a"));
  w.RunFor(2s);
  connection->faults().lag.watch = {1h};
  SetData("a", "{k: theirs}");
  EXPECT_EQ(Execute({Write::GuardedPatch(old, Yaml("data: {k: ours}"))}).outcome, kConflict);
  EXPECT_EQ(w.Get(kConfigMap, "a")["data"]["k"], "theirs");
}

TEST_F(WriterTest, APlanEndsWithItsController) {
  connection->faults().lag.reply = {5s};
  std::optional<Controller> controller;
  controller.emplace(runtime, "leader", Priority::kNormal,
                     [](const Visit&) { return Plan{.writes = {Create("a"), Create("b")}}; });
  controller->Wake({"default", "a"});
  ASSERT_TRUE(
      w.executor().RunUntil([&] { return connection->writes() == 1; }, w.executor().Now() + 1min));
  controller.reset();
  w.RunFor(1min);
  EXPECT_EQ(w.List(kConfigMap).size(), 1);
  EXPECT_TRUE(runtime.idle());
}

TEST(DroppedFields, AreThoseThatTheAnswerLacksAndThatAreNotJustEmpty) {
  const Value pod = Yaml(R"({metadata: {name: a}, spec: {containers: [{name: c}]},
                             status: {phase: Running, conditions: [{type: A}, {type: B, reason: r}]}})");
  const auto dropped = [&](const KindRef& kind, std::string_view body) {
    return fmt::to_string(fmt::join(DroppedFields({.kind = kind, .body = Yaml(body)}, pod), ", "));
  };
  EXPECT_EQ(dropped(kPod, "status: {phse: Failed, conditions: [{type: B, resaon: r}]}"),
            "Pod status.conditions[].resaon, Pod status.phse");
  EXPECT_EQ(dropped(kPod, "spec: {hostNetwork: false, hostNetwrk: false}"), "Pod spec.hostNetwrk");
  EXPECT_EQ(
      dropped(kPod, R"({metadata: {labels: {a: null}}, status: {reason: '', podIPs: [], x: null,
                              conditions: [{type: C, $patch: delete}]}})"),
      "");
  EXPECT_EQ(dropped(kPod, "[{op: add, path: /status/conditions/-, value: {type: B, x: 1}}]"),
            "Pod status.conditions[].x");
  EXPECT_EQ(dropped({"example.com/v1", "Thing"}, "{metadata: {labels: {}}, status: {size: 0}}"),
            "Thing status.size");
}

TEST_F(WriterTest, AControllerBacksOffAndHonoursRetryAfter) {
  RefuseWritesTo("a", {.code = 429, .retry_after = 20s});
  int turns = 0;
  Controller controller(runtime, "maker", Priority::kNormal, [&](const Visit&) {
    ++turns;
    return Plan{.writes = {Create("a")}};
  });
  controller.Wake({"default", "a"});
  w.RunFor(19s);
  EXPECT_EQ(turns, 1);
  connection->faults().on_call = nullptr;
  w.RunFor(5s);
  EXPECT_EQ(turns, 2);
  EXPECT_EQ(w.List(kConfigMap).size(), 1);
}

}  // namespace
}  // namespace kstage::testing
