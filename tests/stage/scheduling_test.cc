// The rules of docs/scheduling.md, one group of tests each. All run under lag.
#include <gtest/gtest.h>

#include <algorithm>

#include "world/world.h"

namespace kstage::testing {
namespace {

// A Stage on ConfigMaps that sets data.<name> to "done" once.
std::string Marker(const std::string& name, std::string_view more = "",
                   std::string_view selector = "") {
  return StageText(
      name, "ConfigMap",
      fmt::format(
          "selector: {{matchExpressions: [{{key: '.data.{0}', operator: DoesNotExist}}], {2}}}\n"
          "steps: [{{patch: {{root: data, template: '{0}: done'}}}}]\n{1}",
          name, more, selector));
}

// One of several Stages that compete to set data.winner.
std::string Rival(const std::string& name, std::string_view more) {
  return StageText(
      name, "ConfigMap",
      fmt::format(
          "selector: {{matchExpressions: [{{key: .data.winner, operator: DoesNotExist}}]}}\n"
          "steps: [{{patch: {{root: data, template: 'winner: {}'}}}}]\n{}",
          name, more));
}

constexpr std::string_view kNeedsSecret = "matchExtraResources: [{resourceRef: {kind: Secret}}]";

class Scheduling : public ::testing::Test {
 protected:
  Value Data(std::string_view name = "a") { return w.Get(kConfigMap, name)["data"]; }
  void AddSecret(const std::string& name) { w.Apply(ConfigMap(name, "kind: Secret")); }
  void Touch() { w.Patch(kConfigMap, "a", fmt::format("data: {{touched: '{}'}}", ++touches_)); }
  void Replace(const std::string& text) {
    w.engine().SetStages(World::Configured({.text = text}).stages);
  }
  void Refuse(std::string kind, int code) {
    w.refuse = [kind = std::move(kind), code](const ApiCall& call) -> std::optional<ApiError> {
      if (call.kind != kind || (kind == "ConfigMap" && !call.is_write())) return std::nullopt;
      return ApiError{.code = code, .message = "refused: " + kind};
    };
  }

  EmbeddedWorld w;

 private:
  int touches_ = 0;
};

using Lanes = Scheduling;

TEST_F(Lanes, AStageWithRelationsDoesNotWaitForMain) {
  AddSecret("s");
  w.Apply(ConfigMap("a"));
  w.Start(Marker("slow", "delay: {durationMilliseconds: 60000}") +
          Marker("related", "", kNeedsSecret));
  w.RunFor(5s);
  EXPECT_EQ(Data(), Yaml("{related: done}"));
}

TEST_F(Lanes, AWeightPutsItInMain) {
  AddSecret("s");
  w.Apply(ConfigMap("a"));
  w.Start(Marker("slow", "weight: 1\ndelay: {durationMilliseconds: 60000}") +
          Marker("related", "weight: 0", kNeedsSecret));
  w.RunFor(30s);
  EXPECT_TRUE(Data().empty());
  w.RunFor(40s);
  EXPECT_EQ(Data().size(), 2);
}

TEST_F(Lanes, OnlyTheHighestPriorityEntersTheDraw) {
  for (int i = 0; i < 20; ++i) w.Apply(ConfigMap(fmt::format("c{}", i)));
  w.Start(Rival("heavy", "weight: 1000") + Rival("high", "priority: 1"));
  w.RunFor(10s);
  EXPECT_EQ(w.Firings("high"), 20);
  EXPECT_EQ(w.Firings("heavy"), 0);
}

TEST_F(Lanes, AHoldFailsClosedWhileItIsSuspended) {
  w.Apply(ConfigMap("a", "metadata: {labels: {held: 'yes'}}"));
  w.Apply(ConfigMap("b"));
  Refuse("Secret", 403);
  w.Start(Marker("go") +
          StageText("hold", "ConfigMap",
                    fmt::format("priority: 1\nselector: {{matchLabels: {{held: 'yes'}}, {}}}",
                                kNeedsSecret)));
  w.RunFor(1min);
  EXPECT_TRUE(Data("a").empty());
  EXPECT_TRUE(Data("b").has("go"));
  EXPECT_EQ(w.Logged("\"hold\" is suspended: refused: Secret"), 1);
  w.refuse = nullptr;
  w.RunFor(10s);
  EXPECT_TRUE(Data("a").has("go"));
}

TEST_F(Lanes, AnErrorBlocksNoOtherStageUnlessItIsAHold) {
  const std::string erring = "selector: {matchCEL: [{expression: self.data.missing == 'x'}]}\n";
  w.Apply(ConfigMap("a"));
  w.Start(Marker("go") + StageText("bad", "ConfigMap", erring + "priority: 1"));
  w.RunFor(10s);
  EXPECT_TRUE(Data().empty());
  Replace(Marker("go") + StageText("bad", "ConfigMap", erring + "steps: [{delete: true}]"));
  w.RunFor(10s);
  EXPECT_TRUE(Data().has("go"));
  EXPECT_GT(w.Metric(R"(kstage_stage_evaluation_errors_total{stage="bad"})"), 1);
  EXPECT_EQ(w.Logged("\"bad\" cannot be evaluated on ConfigMap default/a: test.yaml:"), 2);
}

TEST_F(Lanes, NoneDoesNotFireOnACacheThatIsMerelyEmpty) {
  AddSecret("s");
  w.Apply(ConfigMap("a"));
  w.Start(
      Marker("alone", "", "matchExtraResources: [{resourceRef: {kind: Secret}, count: {max: 0}}]"));
  w.connection().faults().lag_by_kind["Secret"] = {.reply = {20s, 20s}};
  w.RunFor(1min);
  EXPECT_TRUE(Data().empty());
}

using Rule1 = Scheduling;

TEST_F(Rule1, AnObjectIsEvaluatedWhenASetThatItReadChanges) {
  w.Apply(ConfigMap("a"));
  w.Start(Marker("related", "", kNeedsSecret));
  w.RunFor(10s);
  EXPECT_TRUE(Data().empty());
  AddSecret("s");
  w.RunFor(2s);
  EXPECT_TRUE(Data().has("related"));
}

TEST_F(Rule1, AnObjectIsEvaluatedWhenAStageIsAddedOrRemoved) {
  const std::string hold = StageText("hold", "ConfigMap", "{priority: 1, selector: {}}");
  w.Apply(ConfigMap("a"));
  w.Start(Marker("first") + hold);
  w.RunFor(10s);
  EXPECT_TRUE(Data().empty());
  Replace(Marker("first"));
  w.RunFor(2s);
  EXPECT_TRUE(Data().has("first"));
  Replace(Marker("second"));
  w.RunFor(2s);
  EXPECT_TRUE(Data().has("second"));
}

TEST_F(Rule1, AnObjectIsNeverEvaluatedWithoutItsOwnWrites) {
  w.Apply(ConfigMap("a", "data: {count: '0'}"));
  w.Start(StageText("count", "ConfigMap", R"(
    selector: {matchCEL: [{expression: int(self.data.count) < 5}]}
    steps: [{patch: {root: data, template: 'count: "{{ add1 .data.count }}"'}}])"));
  w.connection().faults().lag.watch = {30s, 30s};
  w.RunFor(5min);
  EXPECT_EQ(Data()["count"], "5");
  EXPECT_EQ(w.Writes("ConfigMap").size(), 5);
}

using Rule2 = Scheduling;

TEST_F(Rule2, TheDrawFollowsTheWeights) {
  for (int i = 0; i < 400; ++i) w.Apply(ConfigMap(fmt::format("c{}", i)));
  w.Start(Rival("one", "weight: 1") + Rival("three", "weightFrom: {jq: {expression: '3'}}") +
          Rival("zero", ""));
  w.RunFor(1min);
  EXPECT_EQ(w.Firings("one") + w.Firings("three"), 400);
  EXPECT_NEAR(w.Firings("one"), 100, 35);
}

TEST_F(Rule2, UpdatesNeitherPostponeNorRedraw) {
  for (int i = 0; i < 40; ++i) w.Apply(ConfigMap(fmt::format("c{}", i)));
  w.Start(Rival("quick", "delay: {durationMilliseconds: 5000}") +
          Rival("slow", "delay: {durationMilliseconds: 30000}"));
  for (int second = 0; second < 34; second += 2) {
    w.RunFor(2s);
    for (int i = 0; i < 40; ++i)
      w.Patch(kConfigMap, fmt::format("c{}", i), fmt::format("data: {{t: '{}'}}", second));
  }
  EXPECT_EQ(w.fired().size(), 40);
  EXPECT_NEAR(w.Firings("slow"), 20, 10);
}

TEST_F(Rule2, AWinnerKeepsItsStartWhenItsDelayChanges) {
  w.Apply(ConfigMap("a", "data: {delay: 1h}"));
  w.Start(Marker("late", "delay: {durationFrom: {expressionFrom: .data.delay}}"));
  w.RunFor(20s);
  w.Patch(kConfigMap, "a", "data: {delay: 30s}");
  w.RunFor(1min);
  ASSERT_EQ(w.fired().size(), 1);
  EXPECT_TRUE(w.fired()[0].time > 30s && w.fired()[0].time < 33s);
}

TEST_F(Rule2, ATimestampIsADeadline) {
  w.Apply(ConfigMap("a", "data: {at: '2025-01-01T00:01:00Z'}"));
  w.Start(
      Marker("byJq", "lane: a\ndelay: {durationFrom: {jq: {expression: .data.at}}}") +
      Marker("byCel",
             "lane: b\ndelay: {durationMilliseconds: 900000, "
             "jitterDurationFrom: {cel: {expression: timestamp(self.data.at)}}}") +
      Marker("byNow",
             "lane: c\ndelay: {durationFrom: {cel: {expression: \"Now() + duration('59s')\"}}}"));
  w.RunFor(59s);
  EXPECT_TRUE(w.fired().empty());
  w.RunFor(4s);
  EXPECT_EQ(w.fired().size(), 3);
}

using Rule3 = Scheduling;

TEST_F(Rule3, PendingStageIsCancelledWhenItStopsMatching) {
  AddSecret("s");
  w.Apply(ConfigMap("a"));
  w.Start(Marker("related", "delay: {durationMilliseconds: 10000}", kNeedsSecret));
  w.RunFor(5s);
  w.Delete(kSecret, "s");
  w.RunFor(1min);
  EXPECT_TRUE(w.Writes("ConfigMap").empty());
}

TEST_F(Rule3, StepsRenderAgainstTheMomentOfWriting) {
  AddSecret("s");
  w.Apply(ConfigMap("a"));
  w.Start(StageText("count", "ConfigMap", R"(
    selector:
      matchExpressions: [{key: .data.seen, operator: DoesNotExist}]
      matchExtraResources: [{resourceRef: {kind: Secret}}]
    delay: {durationMilliseconds: 10000}
    steps: [{patch: {root: data, template: 'seen: {{ len matchExtraResources }}+{{ .data.touched }}'}}])"));
  w.RunFor(5s);
  AddSecret("t");
  Touch();
  w.RunFor(10s);
  EXPECT_EQ(Data()["seen"], "2+1");
}

using Rule4 = Scheduling;

constexpr std::string_view kOnlyAnEvent =
    "selector: {}\nsteps: [{event: {type: Normal, reason: Seen}}]\n";

TEST_F(Rule4, ARunThatChangesNothingIsRepeatedOnlyOnAChange) {
  w.Apply(ConfigMap("a", "data: {k: v}"));
  w.Start(StageText("note", "ConfigMap", kOnlyAnEvent) +
          StageText("same", "ConfigMap",
                    "{selector: {}, steps: [{patch: {template: 'data: {k: v}'}}]}"));
  w.RunFor(1h);
  EXPECT_EQ(w.Firings("note"), 1);
  EXPECT_EQ(w.Firings("same"), 1);
  Touch();
  w.RunFor(1h);
  EXPECT_EQ(w.Firings("note"), 2);
  EXPECT_TRUE(w.Writes("ConfigMap").empty());
  ASSERT_EQ(w.List(kEvent).size(), 1);
  EXPECT_EQ(w.List(kEvent)[0]["count"], 2);
}

TEST_F(Rule4, WithoutAWeightItLetsOthersRun) {
  for (int i = 0; i < 20; ++i) w.Apply(ConfigMap(fmt::format("c{}", i)));
  w.Start(StageText("note", "ConfigMap", kOnlyAnEvent) + Marker("go"));
  w.RunFor(1min);
  EXPECT_EQ(w.Firings("go"), 20);
}

TEST_F(Rule4, WithAWeightItHoldsTheLane) {
  w.Apply(ConfigMap("a"));
  w.Start(StageText("note", "ConfigMap", std::string(kOnlyAnEvent) + "weight: 1") + Marker("go"));
  w.RunFor(1h);
  EXPECT_EQ(w.Firings("note"), 1);
  EXPECT_EQ(w.Firings("go"), 0);
}

TEST_F(Rule4, DeletingWhatIsBeingDeletedIsNotRepeated) {
  w.Apply(ConfigMap("a", "metadata: {finalizers: [example.com/keep]}"));
  w.Start(StageText("remove", "ConfigMap", "{selector: {}, steps: [{delete: true}]}"));
  w.RunFor(1h);
  EXPECT_TRUE(ObjectView(w.Get(kConfigMap, "a")).terminating());
  EXPECT_EQ(w.Writes("ConfigMap").size(), 1);
}

using Rule5 = Scheduling;

TEST_F(Rule5, ANamesakeIsNeverWritten) {
  w.Apply(ConfigMap("a", "metadata: {labels: {old: 'yes'}}"));
  const std::string selector =
      "selector: {matchLabels: {old: 'yes'}}\ndelay: {durationMilliseconds: 10000}\n";
  for (const char* step : {"{delete: true}", "{patch: {template: 'data: {k: v}'}}",
                           "{finalizers: {add: [{value: example.com/x}]}}"}) {
    w.Patch(kConfigMap, "a", "metadata: {labels: {old: 'yes'}}");
    w.Start(StageText("late", "ConfigMap", fmt::format("{}steps: [{}]", selector, step)));
    w.connection().faults().lag.watch = {1min, 1min};
    w.RunFor(5s);
    w.Delete(kConfigMap, "a");
    const Value namesake = w.Apply(ConfigMap("a"));
    w.RunFor(5min);
    EXPECT_EQ(w.Get(kConfigMap, "a"), namesake) << step;
  }
  EXPECT_EQ(w.Writes("ConfigMap").size(), 3);
  EXPECT_EQ(w.log(), "");
}

TEST_F(Rule5, AConflictEvaluatesAfreshAndSendsNoEvent) {
  w.Apply(ConfigMap("a", "data: {state: go}"));
  w.Start(StageText("late", "ConfigMap", R"(
    selector: {matchExpressions: [{key: .data.state, operator: In, values: [go]}]}
    delay: {durationMilliseconds: 10000}
    next: {event: {type: Normal, reason: Went}, patches: [{template: 'data: {state: gone}'}]})"));
  w.connection().faults().lag.watch = {1min, 1min};
  w.RunFor(5s);
  w.Patch(kConfigMap, "a", "data: {state: stop}");
  w.RunFor(5min);
  EXPECT_EQ(Data()["state"], "stop");
  EXPECT_EQ(w.Writes("ConfigMap").size(), 1);
  EXPECT_TRUE(w.List(kEvent).empty());
}

TEST_F(Rule5, ABusyObjectCannotStarve) {
  w.Apply(ConfigMap("a"));
  w.Start(Marker("go"));
  for (int i = 0; i < 1000 && !Data().has("go"); ++i) {
    Touch();
    w.RunFor(5ms);
  }
  const std::vector<Request> writes = w.Writes("ConfigMap");
  ASSERT_EQ(writes.size(), 4);
  EXPECT_TRUE(writes[2].body["metadata"].has("resourceVersion"));
  EXPECT_EQ(writes[3].body["metadata"].keys().size(), 1);
  EXPECT_TRUE(writes[3].body["metadata"].has("uid"));
}

TEST_F(Rule5, AStageRunsToItsEndAndRepeatsNoStep) {
  w.Apply(ConfigMap("a"));
  Refuse("Secret", 503);
  w.Start(StageText("three", "ConfigMap", R"(
    selector: {matchExpressions: [{key: .data.first, operator: DoesNotExist}]}
    steps:
    - patch: {template: 'data: {first: done}'}
    - apply: {template: '{apiVersion: v1, kind: Secret, metadata: {name: second}}'}
    - patch: {template: 'data: {third: done}'})"));
  w.RunFor(30s);
  EXPECT_EQ(Data(), Yaml("{first: done}"));
  w.refuse = nullptr;
  w.RunFor(2min);
  EXPECT_EQ(Data(), Yaml("{first: done, third: done}"));
  EXPECT_EQ(w.Writes("ConfigMap").size(), 2);
  EXPECT_EQ(w.List(kSecret).size(), 1);
}

TEST_F(Rule5, AStageRunsToItsEndWhenRepliesAreLost) {
  w.Apply(ConfigMap("a"));
  w.Start(StageText("three", "ConfigMap", R"(
    selector: {matchExpressions: [{key: .data.first, operator: DoesNotExist}]}
    steps:
    - patch: {template: 'data: {first: done}'}
    - apply: {template: '{apiVersion: v1, kind: Secret, metadata: {generateName: second-}}'}
    - patch: {template: 'data: {third: done}'})"));
  w.connection().faults().lost_reply_rate = 1;
  w.RunFor(2min);
  EXPECT_EQ(Data(), Yaml("{first: done, third: done}"));
  EXPECT_EQ(w.List(kSecret).size(), 1);
}

TEST_F(Rule5, FinalizersAreChangedOnTheCurrentList) {
  w.Apply(ConfigMap("a", "metadata: {finalizers: [x.io/a, x.io/b]}"));
  w.Start(StageText("swap", "ConfigMap", R"(
    selector: {}
    delay: {durationMilliseconds: 10000}
    steps: [{finalizers: {remove: [{value: x.io/b}], add: [{value: x.io/d}]}}])"));
  w.connection().faults().lag.watch = {1min, 1min};
  w.RunFor(5s);
  w.Patch(kConfigMap, "a", "metadata: {finalizers: [x.io/b, x.io/c]}");
  w.RunFor(10s);
  EXPECT_EQ(w.Get(kConfigMap, "a")["metadata"]["finalizers"], Yaml("[x.io/c, x.io/d]"));
}

using Rule6 = Scheduling;

TEST_F(Rule6, ATransientFailureIsRetriedWithACappedBackOff) {
  w.Apply(ConfigMap("a"));
  Refuse("ConfigMap", 429);
  w.Start(Marker("go"));
  w.RunFor(1h);
  EXPECT_NEAR(w.Writes("ConfigMap").size(), 62, 8);
  EXPECT_TRUE(w.List(kEvent).empty());
  w.refuse = nullptr;
  w.RunFor(75s);
  EXPECT_TRUE(Data().has("go"));
}

TEST_F(Rule6, ALastingFailureIsReportedOnceWhileOtherLanesGoOn) {
  w.Apply(ConfigMap("a"));
  Refuse("Secret", 403);
  w.Start(Marker("other", "lane: other\ndelay: {durationMilliseconds: 5000}") +
          StageText("copy", "ConfigMap", R"(
    selector: {}
    steps: [{apply: {template: '{apiVersion: v1, kind: Secret, metadata: {name: copy}}'}}])"));
  w.RunFor(10min);
  EXPECT_TRUE(Data().has("other"));
  EXPECT_GT(w.Writes("Secret").size(), 10);
  EXPECT_EQ(w.log(), "Stage \"copy\" failed on ConfigMap default/a: refused: Secret\n");
  EXPECT_EQ(w.Metric(R"(kstage_stage_failed_total{stage="copy"})"), 1);
  ASSERT_EQ(w.List(kEvent).size(), 1);
  EXPECT_EQ(w.List(kEvent)[0]["type"], "Warning");
  EXPECT_EQ(w.List(kEvent)[0]["count"], 1);
}

TEST_F(Rule6, AnInvalidWriteIsSentAgainOnlyAfterAChange) {
  w.Apply(ConfigMap("a"));
  AddSecret("s");
  Refuse("ConfigMap", 422);
  w.Start(Marker("go", "", kNeedsSecret));
  const auto tries = [&] {
    w.RunFor(10min);
    return w.Writes("ConfigMap").size();
  };
  EXPECT_EQ(tries(), 1);
  Touch();
  EXPECT_EQ(tries(), 2);
  w.refuse = nullptr;
  AddSecret("t");
  EXPECT_EQ(tries(), 3);
  EXPECT_TRUE(Data().has("go"));
}

TEST_F(Rule6, AnInvalidLaterStepWaitsTooAndRepeatsNoEarlierOne) {
  w.Apply(ConfigMap("a"));
  Refuse("Secret", 422);
  w.Start(StageText("two", "ConfigMap", R"(
    selector: {matchExpressions: [{key: .data.first, operator: DoesNotExist}]}
    steps:
    - patch: {template: 'data: {first: done}'}
    - apply: {template: '{apiVersion: v1, kind: Secret, metadata: {name: second}}'})"));
  w.RunFor(10min);
  EXPECT_EQ(w.Writes("Secret").size(), 1);
  w.refuse = nullptr;
  Touch();
  w.RunFor(1min);
  EXPECT_EQ(w.List(kSecret).size(), 1);
  EXPECT_EQ(w.Writes("ConfigMap").size(), 1);
}

TEST_F(Rule6, RetriesEndWithTheObjectOrTheStage) {
  w.Apply(ConfigMap("a"));
  w.Apply(ConfigMap("b"));
  Refuse("ConfigMap", 500);
  w.Start(Marker("go"));
  w.RunFor(10s);
  w.Delete(kConfigMap, "a");
  w.RunFor(2s);
  const auto tries = [&](const char* name) {
    return std::ranges::count(w.Writes("ConfigMap"), name, &Request::name);
  };
  const auto tries_of_a = tries("a");
  w.RunFor(10min);
  Replace(StageText("other", "ConfigMap", "selector: {}"));
  w.RunFor(2s);
  const auto tries_of_b = tries("b");
  w.RunFor(10min);
  EXPECT_EQ(tries("a"), tries_of_a);
  EXPECT_EQ(tries("b"), tries_of_b);
  EXPECT_GT(tries_of_b, tries_of_a);
}

using Rule7 = Scheduling;

std::string Flip(const std::string& from, const std::string& to, std::string_view more = "") {
  return StageText(
      from, "ConfigMap",
      fmt::format(
          "selector: {{matchExpressions: [{{key: .data.state, operator: In, values: [{}]}}]}}\n"
          "steps: [{{patch: {{template: 'data: {{state: {}}}'}}}}]\n{}",
          from, to, more));
}

TEST_F(Rule7, ALoopIsBackedOffAndReported) {
  w.Apply(ConfigMap("a", "data: {state: ping}"));
  w.Start(Flip("ping", "pong") + Flip("pong", "ping"));
  w.RunFor(10min);
  EXPECT_EQ(w.Logged("loops on ConfigMap default/a"), 1);
  EXPECT_EQ(w.Logged("Stages: ping, pong"), 1);
  EXPECT_NEAR(w.fired().size(), 112, 8);
}

TEST_F(Rule7, ALoopByWayOfAnotherObjectIsFound) {
  const auto chase = [](const std::string& name, const char* own, const char* other) {
    return StageText(name, own,
                     fmt::format(R"(
      selector:
        matchExtraResources:
        - resourceRef: {{kind: {}}}
          selector: {{matchCEL: [{{expression: int(self.metadata.labels.n) >= int(target.metadata.labels.n)}}]}}
      steps: [{{patch: {{template: 'metadata: {{labels: {{"n": "{{{{ add .metadata.labels.n 2 }}}}"}}}}'}}}}])",
                                 other));
  };
  w.Apply(ConfigMap("a", "metadata: {labels: {'n': '0'}}"));
  w.Apply(ConfigMap("b", "{kind: Secret, metadata: {labels: {'n': '1'}}}"));
  w.Start(chase("hare", "ConfigMap", "Secret") + chase("hound", "Secret", "ConfigMap"));
  w.RunFor(10min);
  EXPECT_GE(w.Logged("Stages: hare, hound"), 1);
  EXPECT_LT(w.fired().size(), 250);
}

TEST_F(Rule7, ADelayMakesItNoLoop) {
  w.Apply(ConfigMap("a", "data: {state: ping}"));
  w.Start(Flip("ping", "pong") + Flip("pong", "ping", "delay: {durationMilliseconds: 1}"));
  w.RunFor(5min);
  EXPECT_GT(w.fired().size(), 1000);
  EXPECT_EQ(w.log(), "");
}

TEST_F(Rule7, KeepingUpWithABurstIsNoLoop) {
  w.Apply(ConfigMap("a"));
  w.Start(StageText("count", "ConfigMap", R"(
    selector: {matchExtraResources: [{resourceRef: {kind: Secret}}]}
    steps: [{patch: {template: 'data: {count: "{{ len matchExtraResources }}"}'}}])"));
  for (int i = 0; i < 500; ++i) {
    AddSecret(fmt::format("s{}", i));
    w.RunFor(100ms);
  }
  w.RunFor(5s);
  EXPECT_EQ(Data()["count"], "500");
  EXPECT_GT(w.Firings("count"), 150);
  EXPECT_EQ(w.log(), "");
}

}  // namespace
}  // namespace kstage::testing
