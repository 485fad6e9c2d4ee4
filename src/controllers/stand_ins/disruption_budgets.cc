#include "controllers/stand_ins/disruption_budgets.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <string_view>

#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {
namespace {

// An evicted pod that is still not being deleted after this time counts as healthy again.
constexpr Duration kEvictionTimeout = 2min;

class BudgetView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  const Value& selector() const { return spec()["selector"]; }
  // Read these two with Portion. One is null, or both.
  const Value& min_available() const { return spec()["minAvailable"]; }
  const Value& max_unavailable() const { return spec()["maxUnavailable"]; }
  // When the server let each pod be evicted, by the pod's name.
  const Value& disrupted_pods() const { return status()["disruptedPods"]; }

  // Whether it is measured against the size of workloads, rather than the pods that there are.
  bool relative() const { return !max_unavailable().is_null() || min_available().is_string(); }
  int64_t DesiredOf(int64_t expected) const {
    if (max_unavailable().is_null()) return Portion(min_available(), expected, true);
    return std::max<int64_t>(expected - Portion(max_unavailable(), expected, true), 0);
  }
};

// What a budget reads of a pod.
class CoveredPod {
 public:
  static Value Pack(const Value& object) {
    const PodView pod(object);
    return LabelsOnly(object).With(
        "facts", Value::Array({pod.controller().value(), pod.terminating(), pod.ready()}));
  }

  explicit CoveredPod(const Value& packed) : facts_(packed["facts"]) {}

  OwnerView controller() const { return OwnerView(facts_.at(0)); }
  bool terminating() const { return facts_.at(1).boolean(); }
  bool ready() const { return facts_.at(2).boolean(); }

 private:
  const Value& facts_;
};

struct Health {
  int64_t healthy = 0;
  // The evictions that have yet to show in their pods, and when the first of them times out.
  Value disrupted;
  std::optional<Time> timeout;
};

Health HealthOf(BudgetView budget, std::span<const LabelIndex::Entry* const> pods, Time now) {
  Health health;
  for (const LabelIndex::Entry* entry : pods) {
    const CoveredPod pod(entry->second);
    if (pod.terminating()) continue;
    const std::string_view name = entry->first.name.str();
    const Value& evicted = budget.disrupted_pods()[name];
    const Time timeout =
        evicted.is_null()
            ? now
            : SaturatingAdd(ParseTime(evicted.str()).value_or(Time()), kEvictionTimeout);
    if (timeout > now) {
      health.disrupted = health.disrupted.With(name, evicted);
      health.timeout = std::min(health.timeout.value_or(timeout), timeout);
    } else if (pod.ready()) {
      ++health.healthy;
    }
  }
  return health;
}

// The guard keeps an eviction that the server has just allowed from being forgotten.
Write Allowance(BudgetView budget, const Value& status, int64_t allowed, std::string_view reason,
                std::string_view message, Time now) {
  constexpr std::string_view kType = "DisruptionAllowed";
  const Value& generation =
      status.has("observedGeneration") ? budget.generation() : budget.observed_generation();
  const Value condition = Condition{kType, allowed > 0, reason, message}
                              .After(budget.condition(kType), now)
                              .With("observedGeneration", generation.integer());
  const Value whole = status.With("disruptionsAllowed", allowed)
                          .With("conditions", WithCondition(budget.conditions(), condition));
  return Write::GuardedPatch(budget.object(), Value::Object({{"status", whole}}), "status");
}

}  // namespace

DisruptionBudgets::DisruptionBudgets(Runtime& runtime)
    : runtime_(runtime),
      budgets_(runtime.cache().Open(kKind)),
      pods_(runtime.cache().Open(kPod), CoveredPod::Pack),
      sizes_(runtime),
      pacer_(runtime.executor()),
      controller_(runtime, kKind.kind, Priority::kNormal,
                  std::bind_front(&DisruptionBudgets::Reconcile, this)),
      trigger_(controller_, budgets_) {}

Plan DisruptionBudgets::Reconcile(const Visit& visit) {
  if (const std::optional<Time> until = pacer_.RestOf(visit.key)) return {.revisit = until};
  const BudgetView budget(budgets_->Find(visit.key));
  if (!budget.exists()) return {};
  const Time now = runtime_.executor().Now();
  std::vector<const LabelIndex::Entry*> pods;
  if (const Result<LabelSelector> selector = LabelSelector::FromValue(budget.selector())) {
    pods = pods_.Select(visit.key.ns, *selector, visit.reader);
  }
  pacer_.NotePass(visit.key, pods.size());

  int64_t expected = budget.min_available().is_null() ? 0 : std::ssize(pods);
  if (budget.relative()) {
    const Result<std::optional<int64_t>> size = CountExpected(pods, visit.reader);
    if (!size)
      return {.writes = {Allowance(budget, {}, 0, "SyncFailed", size.error().message, now)}};
    if (!*size) return {};
    expected = **size;
  }
  const int64_t desired = budget.DesiredOf(expected);
  const Health health = HealthOf(budget, pods, now);
  const int64_t allowed = expected > 0 ? std::max<int64_t>(health.healthy - desired, 0) : 0;
  const Value disrupted =
      health.disrupted.empty() ? Value() : Replacement(budget.disrupted_pods(), health.disrupted);
  const Value status = Value::Object({{"observedGeneration", budget.generation()},
                                      {"expectedPods", expected},
                                      {"desiredHealthy", desired},
                                      {"currentHealthy", health.healthy},
                                      {"disruptedPods", disrupted}});
  const char* reason = allowed > 0 ? "SufficientPods" : "InsufficientPods";
  return {.writes = {Allowance(budget, status, allowed, reason, "", now)},
          .revisit = health.timeout};
}

Result<std::optional<int64_t>> DisruptionBudgets::CountExpected(
    std::span<const LabelIndex::Entry* const> pods, Reader& reader) {
  absl::flat_hash_set<Value> owners;
  absl::flat_hash_set<Value> workloads;
  int64_t expected = 0;
  for (const LabelIndex::Entry* pod : pods) {
    const OwnerView owner = CoveredPod(pod->second).controller();
    if (!owner.exists() || !owners.insert(owner.value()).second) continue;
    KSTAGE_ASSIGN(const std::optional<OwnerSizes::Size> size,
                  sizes_.Of(pod->first.ns.str(), owner, reader));
    if (!size) return std::nullopt;
    if (workloads.insert(size->uid).second) expected += size->replicas;
  }
  return expected;
}

}  // namespace kstage::stand_ins
