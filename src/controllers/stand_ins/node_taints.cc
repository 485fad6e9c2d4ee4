#include "controllers/stand_ins/node_taints.h"

#include <algorithm>
#include <string_view>

#include "kube/node.h"

namespace kstage::stand_ins {
namespace {

struct TaintRule {
  std::string_view key;
  // Empty for the cordon.
  std::string_view condition;
  std::string_view status;
};

constexpr TaintRule kTaintRules[] = {
    {kNotReady, "Ready", "False"},
    {kUnreachable, "Ready", "Unknown"},
    {"node.kubernetes.io/memory-pressure", "MemoryPressure", "True"},
    {"node.kubernetes.io/disk-pressure", "DiskPressure", "True"},
    {"node.kubernetes.io/pid-pressure", "PIDPressure", "True"},
    {"node.kubernetes.io/network-unavailable", "NetworkUnavailable", "True"},
    {"node.kubernetes.io/unschedulable"}};

// The node's taints as they should be. New ones are added at `now`.
Value DueTaints(NodeView node, Time now) {
  Value taints = node.taints();
  for (const TaintRule& rule : kTaintRules) {
    // Nothing here would notice that such a node never reports, so it keeps its first taint.
    if (rule.condition == "Ready" && !node.readiness().exists()) continue;
    const bool due = rule.condition.empty()
                         ? node.cordoned()
                         : node.condition(rule.condition).status() == rule.status;
    taints = WithTaint(taints, rule.key, "NoSchedule", due, now);
  }
  return taints;
}

// A heartbeat leaves this the same.
Value TaintsAsTheyAreAndShouldBe(const Value& node) {
  return Value::Array({NodeView(node).taints(), DueTaints(NodeView(node), Time())});
}

}  // namespace

bool HasTaint(const Value& taints, std::string_view key, std::string_view effect) {
  return std::ranges::any_of(taints.items(), [&](const Value& taint) {
    return TaintView(taint).key() == key && TaintView(taint).effect() == effect;
  });
}

Value WithTaint(const Value& taints, std::string_view key, std::string_view effect, bool wanted,
                Time now) {
  if (HasTaint(taints, key, effect) == wanted) return taints;
  if (wanted) {
    return taints.Appended(
        Value::Object({{"key", key}, {"effect", effect}, {"timeAdded", FormatTime(now)}}));
  }
  Value kept;
  for (const Value& taint : taints.items()) {
    if (TaintView(taint).key() != key || TaintView(taint).effect() != effect)
      kept = kept.Appended(taint);
  }
  return kept;
}

NodeTaints::NodeTaints(Runtime& runtime)
    : runtime_(runtime),
      nodes_(runtime.cache().Open(kNode)),
      controller_(runtime, "node taints", Priority::kNormal,
                  std::bind_front(&NodeTaints::Reconcile, this)),
      trigger_(controller_, nodes_, TaintsAsTheyAreAndShouldBe) {}

Plan NodeTaints::Reconcile(const Visit& visit) {
  const NodeView node(nodes_->Find(visit.key));
  const Value taints = DueTaints(node, runtime_.executor().Now());
  if (std::ranges::equal(taints.items(), node.taints().items())) return {};
  return {
      .writes = {Write::GuardedPatch(node.object(), Value().WithPath({"spec", "taints"}, taints))}};
}

}  // namespace kstage::stand_ins
