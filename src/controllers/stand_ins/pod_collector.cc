#include "controllers/stand_ins/pod_collector.h"

#include <utility>
#include <vector>

#include "kube/pod.h"

namespace kstage::stand_ins {
namespace {

// The real collector's quarantine, in which a node may come back and keep its pods.
constexpr Duration kQuarantine = 40s;

}  // namespace

void Collect(const Value& pod, std::string_view why, Time now, std::vector<Write>& writes) {
  if (!PodView(pod).ended()) {
    const Value condition = Condition{"DisruptionTarget", true, "DeletionByPodGC", why}.Since(now);
    const Value status =
        Value::Object({{"phase", "Failed"}, {"conditions", Value::Array({condition})}});
    writes.push_back(
        Write::StatusPatch(pod, Value::Object({{"status", status}}), PatchType::kStrategic));
  }
  writes.push_back(
      Write::To(pod, Write::Action::kDelete, Value::Object({{"gracePeriodSeconds", 0}})));
}

PodCollector::PodCollector(Runtime& runtime, Residents& residents, std::function<void()> on_loss)
    : runtime_(runtime),
      residents_(residents),
      on_loss_(std::move(on_loss)),
      nodes_(runtime.cache().Open(kNode)),
      controller_(runtime, "pod collector", Priority::kNormal,
                  std::bind_front(&PodCollector::Reconcile, this)),
      trigger_(controller_, nodes_, Presence) {}

Plan PodCollector::Reconcile(const Visit& visit) {
  if (!nodes_->Find(visit.key).is_null()) {
    due_.erase(visit.key);
    return {};
  }
  const Time now = runtime_.executor().Now();
  const auto [due, is_new] = due_.try_emplace(visit.key, now + kQuarantine);
  if (is_new) on_loss_();
  if (now < due->second) return {.revisit = due->second};

  Plan plan;
  for (const Value& pod : residents_.Of(visit.key.name, visit.reader))
    Collect(pod, "its node is gone", now, plan.writes);
  return plan;
}

}  // namespace kstage::stand_ins
