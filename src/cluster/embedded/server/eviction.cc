#include "cluster/embedded/server/eviction.h"

#include <vector>

#include "kube/label_selector.h"
#include "kube/pod.h"

namespace kstage::embedded {
namespace {

Refusal OverBudget(std::string_view why) {
  return Because(Refuse(429, "TooManyRequests",
                        "Cannot evict pod as it would violate the pod's disruption budget."),
                 "DisruptionBudget", why);
}

}  // namespace

ApiResult<Value> ChargeBudget(const Table& budgets, const Call& call) {
  const PodView pod(call.old.object);
  if (!pod.active() || pod.phase() == PodPhase::kPending) return Value();
  std::vector<Value> matching;
  budgets.Scan(pod.ns(), {}, nullptr, [&](const ObjectKey&, const Stored& stored) {
    const Result<LabelSelector> selector =
        LabelSelector::FromValue(stored.object["spec"]["selector"]);
    if (selector && selector->Matches(pod.labels())) matching.push_back(stored.object);
    return true;
  });
  if (matching.empty()) return Value();
  if (matching.size() > 1) return ServerError("this pod has more than one PodDisruptionBudget");
  const ObjectView budget(matching[0]);
  const int64_t healthy = budget.status()["currentHealthy"].integer();
  const int64_t wanted = budget.status()["desiredHealthy"].integer();
  const int64_t allowed = budget.status()["disruptionsAllowed"].integer();
  if (!pod.ready() && (budget.spec()["unhealthyPodEvictionPolicy"] == "AlwaysAllow" ||
                       (healthy >= wanted && wanted > 0)))
    return Value();
  if (budget.observed_generation().integer() < budget.generation().integer()) {
    Refusal refusal = OverBudget(fmt::format("the budget {} has no status yet", budget.name()));
    refusal.error().retry_after = 10s;
    return refusal;
  }
  if (allowed <= 0)
    return OverBudget(fmt::format("the budget {} needs {} healthy pods, and has {}", budget.name(),
                                  wanted, healthy));
  Value charged = matching[0];
  if (allowed == 1) {
    const Value spent = Condition{"DisruptionAllowed", false, "InsufficientPods", ""}
                            .After(budget.condition("DisruptionAllowed"), call.attempt.now)
                            .With("observedGeneration", budget.observed_generation());
    charged = charged.WithPath({"status", "conditions"}, WithCondition(budget.conditions(), spent));
  }
  return charged.WithPath({"status", "disruptionsAllowed"}, allowed - 1)
      .WithPath({"status", "disruptedPods", pod.name()}, FormatTime(call.attempt.now));
}

Value MarkEvicted(const Value& pod, Time now) {
  const Condition target{"DisruptionTarget", true, "EvictionByEvictionAPI",
                         "Eviction API: evicting"};
  return pod.WithPath(
      {"status", "conditions"},
      WithCondition(PodView(pod).conditions(), target.Since(now).With("lastProbeTime", {})));
}

}  // namespace kstage::embedded
