#include "controllers/stand_ins/outage_taints.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>

#include "controllers/stand_ins/node_taints.h"

namespace kstage::stand_ins {
namespace {

// The real controller manager's defaults.
constexpr Duration kMonitorPeriod = 5s;
constexpr Duration kUsualPace = 10s;
constexpr Duration kPaceInLargeOutage = 100s;
constexpr int64_t kLargeZone = 50;
constexpr int64_t kUnhealthyPercent = 55;

// The key of the taints that the node should have; empty if it is Ready, or has never said.
std::string_view OutageOf(NodeView node) {
  if (node.readiness().is_false()) return kNotReady;
  return node.readiness().status() == "Unknown" ? kUnreachable : "";
}

bool HasOutageTaint(NodeView node, std::string_view effect) {
  return HasTaint(node.taints(), kNotReady, effect) ||
         HasTaint(node.taints(), kUnreachable, effect);
}

std::string ZoneKeyOf(NodeView node) {
  const auto label = [&](std::string_view part) {
    const std::string_view older =
        node.label(fmt::format("failure-domain.beta.kubernetes.io/{}", part));
    return older.empty() ? node.label(fmt::format("topology.kubernetes.io/{}", part)) : older;
  };
  return fmt::format("{}/{}", label("region"), label("zone"));
}

bool ConcernsOutages(const Value& old_node, const Value& new_node) {
  const NodeView before(old_node);
  const NodeView after(new_node);
  return before.uid() != after.uid() || before.labels() != after.labels() ||
         before.taints() != after.taints() ||
         before.readiness().status() != after.readiness().status();
}

void RevisitBy(Plan& plan, Time time) {
  plan.revisit = std::min(plan.revisit.value_or(time), time);
}

}  // namespace

std::optional<Duration> OutageTaints::Zone::Pace() const {
  const int64_t size = ready + unready;
  const bool mostly_out = ready > 0 && unready > 2 && unready * 100 >= size * kUnhealthyPercent;
  if (!mostly_out) return kUsualPace;
  return size > kLargeZone ? std::optional(kPaceInLargeOutage) : std::nullopt;
}

OutageTaints::OutageTaints(Runtime& runtime)
    : runtime_(runtime),
      nodes_(runtime.cache().Open(kNode), ConcernsOutages),
      controller_(runtime, "outage taints", Priority::kNormal,
                  std::bind_front(&OutageTaints::Reconcile, this)) {
  nodes_.AddAll();
  controller_.Wake({"", "zones"});
}

void OutageTaints::Count(NodeView node, int sign) {
  if (!node.exists() || node.labels().has("node.kubernetes.io/exclude-disruption")) return;
  Zone& zone = zones_[ZoneKeyOf(node)];
  (node.ready() ? zone.ready : zone.unready) += sign;
}

bool OutageTaints::MayEvictFrom(NodeView node, bool all_out, Plan& plan) {
  if (all_out) return false;
  if (HasOutageTaint(node, "NoExecute")) return true;
  Zone& zone = zones_[ZoneKeyOf(node)];
  const std::optional<Duration> pace = zone.Pace();
  if (!pace) return false;
  const Time now = runtime_.executor().Now();
  if (zone.last_taint && now < *zone.last_taint + *pace) {
    RevisitBy(plan, *zone.last_taint + *pace);
    return false;
  }
  zone.last_taint = now;
  return true;
}

Plan OutageTaints::Reconcile(const Visit& visit) {
  const Time now = runtime_.executor().Now();
  for (const auto& [key, before, after] : nodes_.Take(visit.reader)) {
    const NodeView node(after);
    Count(NodeView(before), -1);
    Count(node, 1);
    const bool recovered =
        node.ready() && (HasOutageTaint(node, "NoExecute") || HasOutageTaint(node, "NoSchedule"));
    if (OutageOf(node).empty() || OutageOf(NodeView(before)).empty()) watched_.erase(key);
    if (!OutageOf(node).empty() || recovered) watched_.try_emplace(key, now);
  }
  const auto has_ready = [](const auto& zone) { return zone.second.ready > 0; };
  const bool all_out = std::ranges::none_of(zones_, has_ready);
  Plan plan;
  for (const auto& [key, since] : watched_) {
    const NodeView node(nodes_->Find(key));
    const std::string_view outage = OutageOf(node);
    // So the nodes that fail together are judged together.
    if (!outage.empty() && now < since + kMonitorPeriod) {
      RevisitBy(plan, since + kMonitorPeriod);
      continue;
    }
    const bool evicts = !outage.empty() && MayEvictFrom(node, all_out, plan);
    Value taints = node.taints();
    for (const std::string_view taint : {kNotReady, kUnreachable}) {
      taints = WithTaint(taints, taint, "NoSchedule", taint == outage, now);
      taints = WithTaint(taints, taint, "NoExecute", taint == outage && evicts, now);
    }
    if (taints == node.taints()) continue;
    plan.writes.push_back(
        Write::GuardedPatch(node.object(), Value().WithPath({"spec", "taints"}, taints)));
  }
  return plan;
}

}  // namespace kstage::stand_ins
