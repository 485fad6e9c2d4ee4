#include "controllers/stand_ins/pod_collector.h"

#include <utility>
#include <vector>

#include "kube/pod.h"

namespace kstage::stand_ins {
namespace {

// The real collector's quarantine, in which a node may come back and keep its pods.
constexpr Duration kQuarantine = 40s;

std::vector<Value> NodeKey(const Value& pod, const Index& /*index*/) {
  const Value& node = PodView(pod).node_name();
  return node.is_null() ? std::vector<Value>() : std::vector{node};
}

Write Failure(const Value& pod, Time now) {
  const Value condition =
      Condition{"DisruptionTarget", true, "DeletionByPodGC", "its node is gone"}.Since(now);
  const Value status =
      Value::Object({{"phase", "Failed"}, {"conditions", Value::Array({condition})}});
  return Write::StatusPatch(pod, Value::Object({{"status", status}}), PatchType::kStrategic);
}

}  // namespace

PodCollector::Residents::Residents(const std::shared_ptr<Collection>& pods)
    : pods(pods),
      listed("the pod collector", {pods}),
      by_node(pods, {.keys = NodeKey,
                     .projection = [](const Value& pod) { return PodView(pod).uid(); }}) {}

PodCollector::PodCollector(Runtime& runtime, std::function<void()> on_loss)
    : runtime_(runtime),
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

  if (!residents_) residents_.emplace(runtime_.cache().Open(kPod));
  if (!residents_->listed.Met(visit.reader)) return {};
  Plan plan;
  for (const auto& [key, uid] : residents_->by_node.Lookup(visit.key.name, visit.reader)) {
    const Value& pod = residents_->pods->Find(key);
    if (!PodView(pod).ended()) plan.writes.push_back(Failure(pod, now));
    plan.writes.push_back(
        Write::To(pod, Write::Action::kDelete, Value::Object({{"gracePeriodSeconds", 0}})));
  }
  return plan;
}

}  // namespace kstage::stand_ins
