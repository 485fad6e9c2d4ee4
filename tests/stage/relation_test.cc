#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "stage/evaluation.h"
#include "world/world.h"

namespace kstage::testing {
namespace {

// Both sides of every relation are of one schemaless kind, and so can hold anything.
const KindRef kThing{"example.com/v1", "Thing"};

using Things = std::vector<Value>;
using Predicate = std::function<bool(const Value& self, const Value& target, const Things& first)>;

// A condition, and its meaning in plain C++, where reading what is absent makes it false.
struct Condition {
  std::string cel;
  Predicate holds;
};

bool In(const Value& item, const Value& list) {
  return !item.is_null() && std::ranges::contains(list.items(), item);
}

bool Same(const Value& a, const Value& b) {
  return !a.is_null() && (a.is_number() && b.is_number() ? a.number() == b.number() : a == b);
}

bool Owns(const Value& a, const Value& b) {
  return std::ranges::any_of(ObjectView(b).owners(),
                             [&](auto& o) { return o["uid"] == ObjectView(a).uid(); });
}

bool Selects(const Value& selector, const Value& object) {
  const Value& labels = ObjectView(object).labels();
  const bool plain = !selector.has("matchLabels") && !selector.has("matchExpressions");
  for (const auto& [key, value] : (plain ? selector : selector["matchLabels"]).members()) {
    if (labels[key] != value) return false;
  }
  return !selector.is_null() &&
         std::ranges::all_of(selector["matchExpressions"].items(), [&](auto& e) {
           const Value& label = labels[e["key"].str()];
           const bool found = e.has("values") ? In(label, e["values"]) : !label.is_null();
           return found == (e["operator"] == "In" || e["operator"] == "Exists");
         });
}

#define WHEN(...)                                                              \
  []([[maybe_unused]] const Value& self, [[maybe_unused]] const Value& target, \
     [[maybe_unused]] const Things& first) -> bool { return __VA_ARGS__; }

const std::vector<Condition> kConditions{
    {"self.spec.a == target.spec.b", WHEN(Same(self["spec"]["a"], target["spec"]["b"]))},
    {"target.spec.num == self.spec.num", WHEN(Same(self["spec"]["num"], target["spec"]["num"]))},
    {"self.spec.list == target.spec.list",
     WHEN(Same(self["spec"]["list"], target["spec"]["list"]))},
    {"self.spec.a in target.spec.list", WHEN(In(self["spec"]["a"], target["spec"]["list"]))},
    {"target.spec.b in self.spec.list", WHEN(In(target["spec"]["b"], self["spec"]["list"]))},
    {"target.spec.a in self.metadata.labels",
     WHEN(ObjectView(self).labels().has(target["spec"]["a"].str()))},
    {"owns(target, self)", WHEN(Owns(target, self))},
    {"owns(self, target)", WHEN(Owns(self, target))},
    {"selects(target.spec.selector, self)", WHEN(Selects(target["spec"]["selector"], self))},
    {"selects(self.spec.selector, target)", WHEN(Selects(self["spec"]["selector"], target))},
    {"self.spec.b == 'p'", WHEN(self["spec"]["b"] == "p")},
    {"has(target.spec.a)", WHEN(target["spec"].has("a"))},
    {"self.metadata.name != target.metadata.name",
     WHEN(ObjectView(self).name() != ObjectView(target).name())},
    // These read the first entry, so only the second can have them.
    {"self.metadata.name in extra.first.map(f, f.metadata.name)",
     WHEN(std::ranges::any_of(
         first, [&](auto& f) { return ObjectView(f).name() == ObjectView(self).name(); }))},
    {"self.spec.a in vars.theirs",
     WHEN(std::ranges::any_of(first,
                              [&](auto& f) { return Same(self["spec"]["a"], f["spec"]["b"]); }))},
    {"extra.first.exists(f, owns(f, self))",
     WHEN(std::ranges::any_of(first, [&](auto& f) { return Owns(f, self); }))},
};
constexpr size_t kChainConditions = 3;

size_t Below(size_t bound) { return *rc::gen::resize(100, rc::gen::inRange<size_t>(0, bound)); }
Value OneOf(std::string_view yaml) {
  const Value choices = Yaml(yaml);
  return choices.at(Below(choices.size()));
}

struct RandomEntry {
  explicit RandomEntry(bool second)
      : cluster_wide(Below(2) == 0),
        count(OneOf("[null, {min: 0}, {min: 0}, {max: 0}, {min: 1, max: 2}]")) {
    for (size_t n = 1 + Below(2); n > 0; --n) {
      const bool chain = second && Below(2) == 0;
      const size_t plain = kConditions.size() - kChainConditions;
      conditions.push_back(&kConditions[chain ? plain + Below(kChainConditions) : Below(plain)]);
    }
  }

  Value Spec(std::string_view name) const {
    std::string cel;
    for (const Condition* condition : conditions)
      cel += (cel.empty() ? "" : " && ") + condition->cel;
    return Yaml("resourceRef: {apiGroup: example.com/v1, kind: Thing}")
        .With("name", name)
        .With("scope", cluster_wide ? "Cluster" : "Local")
        .With("count", count)
        .WithPath({"selector", "matchCEL"}, Value::Array({Value::Object({{"expression", cel}})}));
  }

  Things BruteForce(const Things& all, const Value& target, const Things& first) const {
    Things set = all;
    std::erase_if(set, [&](const Value& self) {
      return (!cluster_wide && ObjectView(self).ns() != ObjectView(target).ns()) ||
             !std::ranges::all_of(conditions,
                                  [&](auto* c) { return c->holds(self, target, first); });
    });
    return set;
  }

  bool Allows(const Things& set) const {
    const auto size = static_cast<int64_t>(set.size());
    if (count.is_null()) return size > 0;
    return size >= count["min"].integer() && (!count.has("max") || size <= count["max"].integer());
  }

  bool cluster_wide;
  Value count;
  std::vector<const Condition*> conditions;
};

Value RandomThing(const Things& existing) {
  Value spec = Value::Object();
  for (const auto& [field, choices] : std::initializer_list<std::pair<const char*, const char*>>{
           {"a", "[null, p, q, r]"},
           {"b", "[null, p, q, r]"},
           {"num", "[null, 1, 1.0, 2, '1']"},
           {"list", "[null, [], [p], [p, q], [q, r, q]]"},
           {"selector", R"([null, {}, {p: x}, {matchLabels: {p: x, q: z}},
              {matchExpressions: [{key: p, operator: In, values: [x, z]}, {key: q, operator: Exists}]},
              {matchExpressions: [{key: p, operator: NotIn, values: [x]}]},
              {matchLabels: {q: x}, matchExpressions: [{key: p, operator: DoesNotExist}]}])"}}) {
    if (const Value value = OneOf(choices); !value.is_null()) spec = spec.With(field, value);
  }
  Value metadata =
      Value::Object({{"name", OneOf("[t0, t1, t2, t3, t4]")},
                     {"namespace", OneOf("[default, default, other]")},
                     {"labels", OneOf("[null, {p: x}, {p: z, q: z}, {q: x}, {p: x, q: z}]")}});
  if (!existing.empty() && Below(2) == 0) {
    const ObjectView owner(existing[Below(existing.size())]);
    metadata = metadata.With("ownerReferences",
                             Value::Array({Value::Object({{"apiVersion", kThing.api_version},
                                                          {"kind", kThing.kind},
                                                          {"name", owner.name()},
                                                          {"uid", owner.uid()}})}));
  }
  return Value::Object({{"apiVersion", kThing.api_version},
                        {"kind", kThing.kind},
                        {"metadata", metadata},
                        {"spec", spec}});
}

void ChangeSomething(EmbeddedWorld& w) {
  const Things existing = w.cluster().Objects(kThing);
  Value thing = RandomThing(existing);
  const ObjectKey key = ObjectKey::Of(thing);
  const Value old = w.cluster().Get(kThing, key.ns.str(), key.name.str());
  if (!old.is_null() && Below(4) == 0) {
    Must(w.user().Delete(kThing, key));
    return;
  }
  if (!old.is_null() && Below(4) != 0)
    thing = thing.WithPath({"metadata", "uid"}, ObjectView(old).uid());
  Must(w.cluster().Load(thing));
}

// Keeps, for each target, the sets with which the Stage last fired. As the Stage writes nothing,
// only the indexes' wake-ups can keep that up to date.
class SetsAtFiring : public stage::Observer {
 public:
  void OnFiring(const stage::Firing& firing) override {
    inputs[ObjectKey::Of(firing.target).ToString()] = firing.inputs;
  }
  std::map<std::string, Value> inputs;
};

void EngineAgreesWithBruteForce() {
  const RandomEntry first(false), second(true);
  const Value spec = Yaml(R"(
    resourceRef: {apiGroup: example.com/v1}
    variables: [{name: theirs, expression: 'extra.first.filter(f, has(f.spec.b)).map(f, f.spec.b)'}])")
                         .WithPath({"selector", "matchExtraResources"},
                                   Value::Array({first.Spec("first"), second.Spec("second")}));
  RC_LOG() << ToYaml(spec);
  EmbeddedWorld w(Lagging(), Below(1000));
  w.cluster().Serve({.api_version = kThing.api_version,
                     .kind = kThing.kind,
                     .plural = "things",
                     .namespaced = true});
  SetsAtFiring seen;
  const auto connection = w.cluster().Connect(Lagging());
  const Engine engine(w.executor(), *connection,
                      World::Configured({.text = StageText("relate", "Thing", ToYaml(spec))}),
                      &seen);

  for (int round = 0; round < 12; ++round) {
    for (size_t n = 1 + Below(4); n > 0; --n) ChangeSomething(w);
    w.RunFor(3s);
    const Things all = w.cluster().Objects(kThing);
    for (const Value& target : all) {
      const Things a = first.BruteForce(all, target, {});
      const Things b = second.BruteForce(all, target, a);
      const Value inputs = Value::Array({target, Value::Array(a), Value::Array(b)});
      const bool matches = first.Allows(a) && second.Allows(b);
      RC_ASSERT((seen.inputs[ObjectKey::Of(target).ToString()] == inputs) == matches);

      PassingReader reader;
      stage::Evaluation evaluation(*engine.stages().stages().at("relate"),
                                   {target, w.executor().Now(), Random(0), reader});
      RC_ASSERT(evaluation.Match().holds() == matches);
      RC_ASSERT(evaluation.Inputs() == inputs);
    }
  }
}

TEST(Relations, AgreeWithBruteForce) {
  rc::detail::TestParams params;
  params.seed = 20250101;
  params.maxSuccess = 400;
  params.disableShrinking = true;
  const auto result =
      rc::detail::checkTestable(EngineAgreesWithBruteForce, rc::detail::TestMetadata(), params);
  if (!result.is<rc::detail::SuccessResult>()) {
    std::ostringstream text;
    rc::detail::printResultMessage(result, text);
    FAIL() << text.str();
  }
}

struct IndexedForm {
  const char* name;
  const char* selector;
};

class IndexedForms : public ::testing::TestWithParam<IndexedForm> {};

INSTANTIATE_TEST_SUITE_P(
    Each, IndexedForms,
    ::testing::Values(
        IndexedForm{"Equal", "self.spec.id == target.spec.id"},
        IndexedForm{"EqualReversed",
                    "target.spec.id == self.spec.id && self.spec.all == target.spec.all"},
        IndexedForm{"CandidateIn", "self.spec.id in target.spec.ids"},
        IndexedForm{"InCandidate", "target.spec.id in self.spec.ids"},
        IndexedForm{"BestOfTwo",
                    "self.spec.all in [target.spec.all] && self.spec.id in target.spec.ids"},
        IndexedForm{"OwnsCandidate", "owns(target, self)"},
        IndexedForm{"CandidateOwns", "owns(self, target)"},
        IndexedForm{"SelectsCandidate", "selects(target.spec.selector, self)"},
        IndexedForm{"CandidateSelects", "selects(self.spec.selector, target)"},
        IndexedForm{"ThroughAVariable", "self.spec.id == vars.id"},
        IndexedForm{"WithAResidue",
                    "self.spec.id == target.spec.id && self.spec.all >= target.spec.all"}),
    [](const auto& form) { return form.param.name; });

// Pair number i is related in every way, and to nothing else.
Value Partner(std::string_view kind, std::string_view other, int i) {
  return Yaml(fmt::format(R"(
    apiVersion: example.com/v1
    kind: {0}
    metadata:
      name: x{2}
      uid: {0}-{2}
      labels: {{all: same, id: i{2}}}
      ownerReferences: [{{apiVersion: example.com/v1, kind: {1}, name: x{2}, uid: {1}-{2}}}]
    spec: {{all: same, id: i{2}, ids: [none, i{2}], selector: {{all: same, id: i{2}}}}})",
                          kind, other, i));
}

constexpr int kPairs = 300;
const std::string kCandidates = R"(kstage_stage_candidates_total{stage="relate"})";

TEST_P(IndexedForms, ExamineOnlyRelatedCandidates) {
  EmbeddedWorld w;
  for (int i = 0; i < kPairs; ++i) {
    Must(w.cluster().Load(Partner("Thing", "Part", i)));
    Must(w.cluster().Load(Partner("Part", "Thing", i)));
  }
  const std::string stage = StageText("relate", "Thing",
                                      fmt::format(R"(
    resourceRef: {{apiGroup: example.com/v1}}
    variables: [{{name: id, expression: target.spec.id}}]
    selector:
      matchExtraResources:
      - resourceRef: {{apiGroup: example.com/v1, kind: Part}}
        selector: {{matchCEL: [{{expression: "{}"}}]}})",
                                                  GetParam().selector));
  EXPECT_EQ(Diagnose(stage), "");
  w.Start(stage);
  w.RunFor(1min);
  EXPECT_EQ(w.Firings("relate"), kPairs);
  EXPECT_LE(w.Metric(kCandidates), 4 * kPairs);

  const std::string reconciles =
      R"(kstage_reconciles_total{controller="stages of example.com/v1 Thing"})";
  const double examined = w.Metric(kCandidates), evaluated = w.Metric(reconciles);
  w.Patch({kThing.api_version, "Part"}, "x77", "spec: {changed: true}");
  w.RunFor(1min);
  EXPECT_EQ(w.Firings("relate"), kPairs + 1);
  EXPECT_LE(w.Metric(kCandidates) - examined, 4);
  EXPECT_LE(w.Metric(reconciles) - evaluated, 2);
}

TEST(Scopes, AndConditionsOnTheCandidateAreAnsweredByTheIndex) {
  EmbeddedWorld w;
  for (int i = 0; i < kPairs; ++i) {
    const std::string name = fmt::format("x{}", i);
    Must(w.cluster().Load(Node(name)));
    Must(w.cluster().Load(Pod(name, name).WithPath({"metadata", "namespace"}, name)));
    Must(w.cluster().Load(
        ConfigMap(name, i == 0 ? "metadata: {labels: {k: v}, annotations: {k: v}}" : "{}")
            .WithPath({"metadata", "namespace"}, name)));
  }
  for (const auto& [kind, entry] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Node", "resourceRef: {kind: Pod}"},
           {"Pod", "resourceRef: {kind: Node}"},
           {"Pod", "resourceRef: {kind: ConfigMap}"},
           {"Node", "resourceRef: {kind: ConfigMap}, selector: {matchLabels: {k: v}}"},
           {"Pod",
            "resourceRef: {kind: ConfigMap}, scope: Cluster, selector: {matchAnnotations: {k: "
            "v}}"}}) {
    const int before = w.Firings("relate");
    w.Start(StageText(
        "relate", kind,
        fmt::format("selector: {{matchExtraResources: [{{count: {{min: 1, max: 1}}, {}}}]}}",
                    entry)));
    w.RunFor(1min);
    EXPECT_EQ(w.Firings("relate") - before, kPairs) << entry;
    EXPECT_LE(w.Metric(kCandidates), 3 * kPairs) << entry;
  }
}

}  // namespace
}  // namespace kstage::testing
