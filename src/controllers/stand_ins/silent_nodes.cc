#include "controllers/stand_ins/silent_nodes.h"

#include <algorithm>
#include <string>

#include "kubelet/options.h"
#include "kubelet/outage.h"
#include "runtime/lease.h"

namespace kstage::stand_ins {
namespace {

// The real controller manager's --node-monitor-grace-period.
constexpr Duration kMonitorGrace = 50s;

Value SignsOfLife(const Value& object) {
  const NodeView node(object);
  return Value::Array({kubelet::IsDown(object), node.readiness().status()});
}

Write UnknownConditions(NodeView node, Time now) {
  Value conditions;
  for (const char* type : {"Ready", "MemoryPressure", "DiskPressure", "PIDPressure"}) {
    const ConditionView old = node.condition(type);
    const Condition unknown =
        old.exists() ? Condition{type, "Unknown", "NodeStatusUnknown", "its kubelet is silent"}
                     : Condition{type, "Unknown", "NodeStatusNeverUpdated",
                                 "its kubelet has never reported"};
    conditions = conditions.Appended(unknown.After(old, now));
  }
  Write write = Write::GuardedPatch(
      node.object(), Value().WithPath({"status", "conditions"}, conditions), "status");
  write.patch_type = PatchType::kStrategic;
  return write;
}

}  // namespace

SilentNodes::SilentNodes(Runtime& runtime, bool by_leases)
    : runtime_(runtime),
      nodes_(runtime.cache().Open(kNode)),
      leases_(by_leases
                  ? runtime.cache().Open(kLease, {.ns = std::string(kubelet::kNodeLeaseNamespace)})
                  : nullptr),
      controller_(runtime, "silent nodes", Priority::kNormal,
                  std::bind_front(&SilentNodes::Reconcile, this)),
      trigger_(controller_, nodes_, SignsOfLife) {}

std::optional<Time> SilentNodes::LastHeardOf(NodeView node, Reader& reader) {
  const Time now = runtime_.executor().Now();
  const Value name = node.name();
  if (kubelet::IsDown(node.object())) return down_since_.try_emplace(name, now).first->second;
  // Its kubelet has yet to renew the Lease.
  if (down_since_.erase(name) > 0) leased_since_.erase(name);
  if (!leases_) return std::nullopt;
  // Renewals wake nobody. Only a Lease that is missing is waited for.
  const ObjectKey key(kubelet::kNodeLeaseNamespace, node.name());
  if (leases_->Find(key).is_null()) {
    leases_->Get(key, reader);
    return std::nullopt;
  }
  const LeaseView lease(leases_->Find(key));
  const Time reported =
      ParseTime(node.readiness().value()["lastHeartbeatTime"].str()).value_or(Time());
  // A Lease that is meant to last longer than the grace is given its time.
  return std::max({leased_since_.try_emplace(name, now).first->second, reported,
                   lease.renewed() + std::max<Duration>(lease.duration() - kMonitorGrace, 0s)});
}

Plan SilentNodes::Reconcile(const Visit& visit) {
  const NodeView node(nodes_->Find(visit.key));
  if (!node.exists()) {
    down_since_.erase(visit.key.name);
    leased_since_.erase(visit.key.name);
    return {};
  }
  const std::optional<Time> heard = LastHeardOf(node, visit.reader);
  if (!heard || node.readiness().status() == "Unknown") return {};
  const Time now = runtime_.executor().Now();
  const Time due = SaturatingAdd(*heard, kMonitorGrace);
  if (now < due) return {.revisit = due};
  return {.writes = {UnknownConditions(node, now)}};
}

}  // namespace kstage::stand_ins
