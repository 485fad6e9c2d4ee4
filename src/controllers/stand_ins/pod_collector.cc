#include "controllers/stand_ins/pod_collector.h"

#include <utility>
#include <vector>

#include "controllers/stand_ins/pod_facts.h"

namespace kstage::stand_ins {
namespace {

// The real collector's quarantine, in which a node may come back and keep its pods.
constexpr Duration kQuarantine = 40s;

std::vector<Value> NodeKey(const Value& pod, const Index& /*index*/) {
  const Value& node = pod["spec"]["nodeName"];
  return node.is_null() ? std::vector<Value>() : std::vector{node};
}

Write Failure(const Value& pod, Time now) {
  const Value condition = Value::Object({{"type", "DisruptionTarget"},
                                         {"status", "True"},
                                         {"reason", "DeletionByPodGC"},
                                         {"message", "its node is gone"},
                                         {"lastTransitionTime", FormatTime(now)}});
  const Value status =
      Value::Object({{"phase", "Failed"}, {"conditions", Value::Array({condition})}});
  Write write = Write::To(pod, Write::Action::kPatch, Value::Object({{"status", status}}));
  write.patch_type = PatchType::kStrategic;
  write.subresource = "status";
  return write;
}

}  // namespace

PodCollector::PodCollector(Runtime& runtime, std::shared_ptr<Collection> nodes,
                           std::shared_ptr<Collection> pods)
    : runtime_(runtime),
      nodes_(std::move(nodes)),
      pods_(std::move(pods)),
      controller_(runtime, "pod collector", Priority::kNormal,
                  std::bind_front(&PodCollector::Reconcile, this)) {}

void PodCollector::OnNodeDeleted(const ObjectKey& node) {
  due_[node] = runtime_.executor().Now() + kQuarantine;
  controller_.Wake(node);
}

Plan PodCollector::Reconcile(const Visit& visit) {
  if (!nodes_->Find(visit.key).is_null()) due_.erase(visit.key);
  const auto due = due_.find(visit.key);
  if (due == due_.end()) return {};
  const Time now = runtime_.executor().Now();
  if (now < due->second) return {.revisit = due->second};

  if (!pods_by_node_) {
    pods_by_node_.emplace(
        pods_, Index::Definition{.keys = NodeKey,
                                 .projection = [](const Value& p) { return ObjectView(p).uid(); }});
  }
  Plan plan;
  for (const auto& [key, uid] : pods_by_node_->Lookup(visit.key.name, visit.reader)) {
    const Value& pod = pods_->Find(key);
    if (!HasEnded(pod)) plan.writes.push_back(Failure(pod, now));
    plan.writes.push_back(
        Write::To(pod, Write::Action::kDelete, Value::Object({{"gracePeriodSeconds", 0}})));
  }
  return plan;
}

}  // namespace kstage::stand_ins
