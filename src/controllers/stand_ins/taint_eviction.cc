#include "controllers/stand_ins/taint_eviction.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "controllers/stand_ins/pod_collector.h"
#include "kube/node.h"
#include "kube/pod.h"

namespace kstage::stand_ins {
namespace {

bool IsUnready(NodeView node) { return node.readiness().exists() && !node.ready(); }

bool IsOutOfService(NodeView node) {
  return !node.ready() && std::ranges::any_of(node.taints().items(), [](const Value& taint) {
    return TaintView(taint).key() == "node.kubernetes.io/out-of-service";
  });
}

Value EvictingTaints(NodeView node) {
  Value taints;
  for (const Value& taint : node.taints().items()) {
    if (TaintView(taint).effect() == "NoExecute") taints = taints.Appended(taint);
  }
  return taints;
}

Value TroubleOf(const Value& object) {
  const NodeView node(object);
  return Value::Array({IsUnready(node), IsOutOfService(node), EvictingTaints(node)});
}

// How long the pod may stay. Nothing for ever. For each taint, the first toleration counts.
std::optional<Duration> Patience(PodView pod, const Value& taints) {
  constexpr int64_t kLongest = 100LL * 365 * 24 * 3600;
  std::optional<Duration> patience;
  const auto tolerations = pod.pod_spec().tolerations().items();
  for (const Value& taint : taints.items()) {
    const auto used = std::ranges::find_if(tolerations, [&](const Value& toleration) {
      return TaintView(taint).IsToleratedBy(Value::Array({toleration}));
    });
    if (used == tolerations.end()) return 0s;
    const Value& seconds = (*used)["tolerationSeconds"];
    if (seconds.is_null()) continue;
    const Duration limit =
        std::chrono::seconds(std::clamp<int64_t>(seconds.integer(), 0, kLongest));
    patience = std::min(patience.value_or(limit), limit);
  }
  return patience;
}

Write PodCondition(const Value& pod, const Condition& condition, Time now) {
  return Write::StatusPatch(
      pod, Value().WithPath({"status", "conditions"}, Value::Array({condition.Since(now)})),
      PatchType::kStrategic);
}

}  // namespace

TaintEviction::TaintEviction(Runtime& runtime, Residents& residents)
    : runtime_(runtime),
      residents_(residents),
      nodes_(runtime.cache().Open(kNode)),
      controller_(runtime, "taint eviction", Priority::kNormal,
                  std::bind_front(&TaintEviction::Reconcile, this)),
      trigger_(controller_, nodes_, TroubleOf) {}

Plan TaintEviction::Reconcile(const Visit& visit) {
  const NodeView node(nodes_->Find(visit.key));
  const Value taints = EvictingTaints(node);
  if (!IsUnready(node) && !IsOutOfService(node) && taints.empty()) {
    troubles_.erase(visit.key.name);
    return {};
  }
  const Time now = runtime_.executor().Now();
  const std::vector<Value> pods = residents_.Of(visit.key.name, visit.reader);
  Trouble& trouble = troubles_[visit.key.name];
  const bool marks = IsUnready(node) && !trouble.marked_unready;
  trouble.marked_unready = IsUnready(node) && (trouble.marked_unready || !pods.empty());
  const auto earlier = std::exchange(trouble.tolerating_since, {});
  Plan plan;
  if (marks) {
    plan.on_failure = [this, name = visit.key.name](const PlanResult&) {
      troubles_[name].marked_unready = false;
    };
  }
  for (const Value& object : pods) {
    const PodView pod(object);
    if (marks && pod.ready()) plan.writes.push_back(PodCondition(object, {"Ready", false}, now));
    if (pod.terminating()) {
      if (IsOutOfService(node)) Collect(object, "its node is out of service", now, plan.writes);
      continue;
    }
    const std::optional<Duration> patience = Patience(pod, taints);
    if (!patience) continue;
    const auto known = earlier.find(pod.uid());
    const Time since = known == earlier.end() ? now : known->second;
    trouble.tolerating_since[pod.uid()] = since;
    if (const Time due = SaturatingAdd(since, *patience); now < due) {
      plan.revisit = std::min(plan.revisit.value_or(due), due);
      continue;
    }
    plan.writes.push_back(PodCondition(
        object,
        {"DisruptionTarget", true, "DeletionByTaintManager", "its node has a NoExecute taint"},
        now));
    plan.writes.push_back(Write::To(object, Write::Action::kDelete));
  }
  return plan;
}

}  // namespace kstage::stand_ins
