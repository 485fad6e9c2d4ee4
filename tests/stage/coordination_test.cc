// Stages that act on several objects, with lag, faults and restarts.
#include <gtest/gtest.h>

#include <algorithm>

#include "world/world.h"

namespace kstage::testing {
namespace {

Faults Hostile() {
  Faults faults = Lagging();
  faults.lag.watch.high = 5s;
  faults.error_rate = 0.1;
  faults.lost_reply_rate = 0.2;
  faults.watch_drop_rate = 0.05;
  faults.gone_rate = 0.2;
  return faults;
}

// Restarts the engine at its n-th write from now.
void CrashAt(EmbeddedWorld& w, int n, EmbeddedClient::Cut cut, const EngineSetup& setup) {
  w.connection().CutOffAtWrite(n, cut, [&w, setup] { w.Start(setup); });
}

const EngineSetup kGang{.text = StageText("gang", "Pod", R"(
  priority: 1
  selector:
    matchCEL:
    - expression: "'gang' in self.metadata.labels && self.status.phase == 'Pending'"
    - expression: size(extra.bound) < int(self.metadata.labels.size)
    matchExtraResources:
    - name: bound
      resourceRef: {kind: Pod}
      count: {min: 0}
      selector:
        matchCEL:
        - expression: >-
            'gang' in self.metadata.labels && self.spec.nodeName != '' &&
            self.metadata.labels.gang == target.metadata.labels.gang)"),
                        .packs = {"fast"}};

TEST(Gang, StaysHeldAcrossARestart) {
  constexpr std::string_view kMember = "metadata: {labels: {gang: g, size: '3'}}";
  for (uint64_t seed = 0; seed < 10; ++seed) {
    EmbeddedWorld w(Hostile(), seed);
    w.Apply(Node("n"));
    w.Apply(Pod("a", "n", kMember));
    w.Apply(Pod("b", "n", kMember));
    w.Apply(Pod("loner", "n"));
    w.Start(kGang);
    ASSERT_TRUE(w.ReachesPhase(kPod, "loner", "Running"));
    w.Start(kGang);
    w.RunFor(5min);
    EXPECT_EQ(w.Get(kPod, "a")["status"]["phase"], "Pending");
    EXPECT_EQ(w.Get(kPod, "b")["status"]["phase"], "Pending");
    w.Apply(Pod("c", "n", kMember));
    for (const char* pod : {"a", "b", "c"})
      EXPECT_TRUE(w.ReachesPhase(kPod, pod, "Running")) << seed;
  }
}

const EngineSetup kEnsureChild{.text = StageText("ensure", "ConfigMap", R"(
  selector:
    matchExtraResources:
    - resourceRef: {kind: Secret}
      count: {max: 0}
      selector: {matchCEL: [{expression: 'owns(target, self)'}]}
  steps:
  - apply:
      template: |
        apiVersion: v1
        kind: Secret
        metadata:
          generateName: {{ .metadata.name }}-
          ownerReferences:
          - {apiVersion: v1, kind: ConfigMap, name: {{ .metadata.name }}, uid: {{ .metadata.uid }}})")};

TEST(GenerateName, WithMaxZeroCreatesOneObject) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    EmbeddedWorld w(Hostile(), seed);
    for (const char* name : {"a", "b", "c"}) w.Apply(ConfigMap(name));
    w.Start(kEnsureChild);
    CrashAt(w, 1 + seed % 3, EmbeddedClient::Cut(seed % 2), kEnsureChild);
    w.RunFor(10min);
    ASSERT_EQ(w.List(kSecret).size(), 3) << seed;

    w.Delete(kSecret, ObjectView(w.List(kSecret)[0]).name());
    w.RunFor(10min);
    ASSERT_EQ(w.List(kSecret).size(), 3) << seed;
  }
}

// The pool marks nodes as updating, two at a time, and each node finishes by itself.
const EngineSetup kPool{.text = StageText("roll", "ConfigMap", R"(
  selector:
    matchExtraResources:
    - name: busy
      resourceRef: {kind: Node}
      count: {max: 1}
      selector: {matchLabels: {state: updating}}
    - name: old
      resourceRef: {kind: Node}
      selector: {matchLabels: {state: old}}
  variables:
  - {name: next, expression: 'extra.old.slice(0, [2 - size(extra.busy), size(extra.old)].min())'}
  steps:
  - apply:
      template: |
        {{ range var "next" }}
        ---
        {apiVersion: v1, kind: Node, metadata: {name: {{ .metadata.name }}, labels: {state: updating}}}
        {{ end }})") + StageText("update", "Node", R"(
  selector: {matchLabels: {state: updating}}
  delay: {durationMilliseconds: 1000, jitterDurationMilliseconds: 9000}
  steps: [{patch: {template: 'metadata: {labels: {state: new}}'}}])")};

TEST(Pool, NeverExceedsItsBudget) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    EmbeddedWorld w(Hostile(), seed);
    const auto count = [&](std::string_view state) {
      return std::ranges::count(w.cluster().Objects(kNode), state, [](const Value& node) {
        return ObjectView(node).labels()["state"].str();
      });
    };
    for (int i = 0; i < 12; ++i)
      w.Apply(Node(fmt::format("n{}", i), "metadata: {labels: {state: old}}"));
    w.Apply(ConfigMap("pool"));
    int64_t most = 0;
    w.cluster().Observe(
        [&](const Value&, const Value&) { most = std::max(most, count("updating")); });
    w.Start(kPool);
    CrashAt(w, 1 + seed, EmbeddedClient::Cut(seed % 2), kPool);
    w.RunFor(30min);
    EXPECT_EQ(count("new"), 12) << seed;
    EXPECT_EQ(most, 2) << seed;
  }
}

// Copies the ConfigMap's data into the labels of every Secret.
const std::string kSpread = StageText("spread", "ConfigMap", R"(
  selector:
    matchLabels: {spread: 'yes'}
    matchExtraResources: [{resourceRef: {kind: Secret}}]
  steps:
  - apply:
      template: |
        {{ range matchExtraResources }}
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: {{ .metadata.name }}, labels: {{ toJson target.data }}}
        {{ end }})");

TEST(ApplyToMembers, IsNotSentIfItChangesNothing) {
  EmbeddedWorld w;
  w.Apply(ConfigMap("same", "{kind: Secret, metadata: {labels: {a: x}}}"));
  w.Apply(ConfigMap("other", "kind: Secret"));
  w.Apply(ConfigMap("source", "{metadata: {labels: {spread: 'yes'}}, data: {a: x}}"));
  w.Start(kSpread);
  w.RunFor(1min);
  w.Start(kSpread);
  w.RunFor(1min);
  const std::vector<Request> writes = w.Writes("Secret");
  ASSERT_EQ(writes.size(), 1);
  EXPECT_EQ(writes[0].name, "other");
  EXPECT_EQ(writes[0].field_manager, "kstage-spread");
  EXPECT_EQ(writes[0].body["metadata"]["uid"], ObjectView(w.Get(kSecret, "other")).uid());
  EXPECT_TRUE(writes[0].body["metadata"].has("resourceVersion"));
}

TEST(ApplyToMembers, NeverBringsBackADeletedOne) {
  EmbeddedWorld w;
  w.Apply(ConfigMap("gone", "kind: Secret"));
  w.Start(kSpread);
  w.connection().faults().lag_by_kind["Secret"] = {.watch = {1min, 1min}};
  w.RunFor(5s);
  w.Delete(kSecret, "gone");
  w.Apply(ConfigMap("source", "{metadata: {labels: {spread: 'yes'}}, data: {a: x}}"));
  w.RunFor(5min);
  EXPECT_EQ(w.Writes("Secret").size(), 1);
  EXPECT_TRUE(w.List(kSecret).empty());
  EXPECT_EQ(w.log(), "");
}

using Steps = OnBothClusters;
KSTAGE_ON_BOTH_CLUSTERS(Steps);

TEST_P(Steps, ApplyDropsFieldsAndFinalizersComeAndGo) {
  World& w = world();
  const auto labels = [&] { return ObjectView(w.Get(kSecret, "s")).labels(); };
  w.Apply(ConfigMap("s", "{kind: Secret, metadata: {labels: {own: x}}}"));
  w.Apply(ConfigMap("source", "{metadata: {labels: {spread: 'yes'}}, data: {a: x, b: x}}"));
  w.Start(kSpread + StageText("guard", "Secret", R"(
    selector: {matchExpressions: [{key: .metadata.deletionTimestamp, operator: DoesNotExist}]}
    steps: [{finalizers: {add: [{value: example.com/guard}]}}])") +
          StageText("release", "Secret", R"(
    selector: {matchExpressions: [{key: .metadata.deletionTimestamp, operator: Exists}]}
    steps: [{finalizers: {empty: true}}, {event: {type: Normal, reason: Released}}])"));
  EXPECT_TRUE(w.Eventually([&] { return labels() == Yaml("{own: x, a: x, b: x}"); }));
  w.Patch(kConfigMap, "source", "data: {b: null}");
  EXPECT_TRUE(w.Eventually([&] { return labels() == Yaml("{own: x, a: x}"); }));

  EXPECT_TRUE(
      w.Eventually([&] { return ObjectView(w.Get(kSecret, "s")).finalizers().size() == 1; }));
  w.Delete(kSecret, "s");
  EXPECT_TRUE(w.Eventually([&] { return w.Get(kSecret, "s").is_null(); }));
  EXPECT_TRUE(w.Eventually([&] {
    return std::ranges::contains(w.List(kEvent), Value("Released"),
                                 [](auto& e) { return e["reason"]; });
  }));
  EXPECT_EQ(w.log(), "");
}

}  // namespace
}  // namespace kstage::testing
