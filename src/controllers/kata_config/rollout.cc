#include "controllers/kata_config/rollout.h"

#include <fmt/format.h>

#include <algorithm>

namespace kstage::kata {
namespace {

bool IsWorking(MachineView node) {
  return node.state() == "Working" || node.state() == "Rebooting";
}

bool HasFailed(MachineView node) {
  return node.state() == "Degraded" || node.state() == "Unreconcilable";
}

// A node that has been told to go elsewhere is about to leave, though it still says Done.
bool RestsAt(MachineView node, std::string_view target) {
  return node.state() == "Done" && !target.empty() && node.current_config() == target &&
         (node.desired_config().empty() || node.desired_config() == target);
}

// Keeps the rollouts of other nodes out of the status.
bool MayHaveKata(MachineView node, Shape shape) {
  constexpr std::string_view kPrefix = "rendered-kata-oc-";
  if (node.state().empty()) return false;
  if (shape == Shape::kConverged) return node.has(kMasterRole);
  return node.current_config().starts_with(kPrefix) || node.desired_config().starts_with(kPrefix);
}

void AddUnfinished(MachineView node, Rollout::Direction& direction, std::string& failure) {
  if (!HasFailed(node)) {
    (IsWorking(node) ? direction.working : direction.waiting).emplace_back(node.name());
    return;
  }
  direction.failed.emplace_back(node.name());
  if (!failure.empty()) return;
  failure = fmt::format("Node {} is {}: {}", node.name(), node.state(), node.reason());
}

bool AwaitsStart(const Rollout::Direction& direction, PoolView destination) {
  return !direction.waiting.empty() && direction.working.empty() && direction.failed.empty() &&
         !destination.updating();
}

Value ListOrNull(const std::vector<Value>& names) {
  return names.empty() ? Value() : Value::Array(names);
}

// A new reason counts as a transition too.
Value InProgress(ConditionView old, const Progress& progress, Time now) {
  const Condition condition{"InProgress", progress.ongoing, progress.reason, progress.message};
  return old.reason() == progress.reason ? condition.After(old, now) : condition.Since(now);
}

}  // namespace

Rollout Survey(const NodeSet& wanted, Shape shape, Machines machines,
               std::string_view machine_config) {
  const PoolView kata(machines.pool(KataPoolName(shape)));
  const PoolView plain(machines.pool(shape == Shape::kRegular ? "worker" : "master"));
  // A pool that has yet to render our change has no target.
  const std::string_view with_kata = kata.target_includes(machine_config) ? kata.target() : "";
  const std::string_view without = plain.target_includes(machine_config) ? "" : plain.target();

  // A node that the MCO has never touched may be new. But if the pool is done, and has counted only
  // the others, it is not the MCO's to manage.
  const int64_t touched = std::ranges::count_if(wanted, [&](const ObjectKey& key) {
    return !MachineView(machines.nodes.at(key)).state().empty();
  });
  const bool others_left_out =
      touched > 0 && !with_kata.empty() && kata.updated() && kata.machine_count() == touched;

  Rollout rollout{.wanted = others_left_out ? static_cast<size_t>(touched) : wanted.size()};
  for (const auto& [key, object] : machines.nodes) {
    const MachineView node(object);
    if (!wanted.contains(key)) {
      if (!MayHaveKata(node, shape) || RestsAt(node, without)) continue;
      AddUnfinished(node, rollout.uninstall, rollout.failure);
    } else if (RestsAt(node, with_kata)) {
      rollout.installed.emplace_back(node.name());
    } else if (!others_left_out || !node.state().empty()) {
      AddUnfinished(node, rollout.install, rollout.failure);
    }
  }
  const bool at_rest = rollout.install.empty() && rollout.uninstall.empty();
  rollout.waiting_for_mco = !at_rest &&
                            (rollout.install.empty() || AwaitsStart(rollout.install, kata)) &&
                            (rollout.uninstall.empty() || AwaitsStart(rollout.uninstall, plain));
  rollout.settled = at_rest && (wanted.empty() || !kata.updating());
  return rollout;
}

Value StatusPatch(ConfigView config, const Rollout& rollout, const Progress& progress,
                  const Value& runtime_classes, Time now) {
  const Value nodes = Value::Object({{"nodeCount", rollout.wanted},
                                     {"readyNodeCount", rollout.installed.size()},
                                     {"installed", ListOrNull(rollout.installed)},
                                     {"waitingToInstall", ListOrNull(rollout.install.waiting)},
                                     {"installing", ListOrNull(rollout.install.working)},
                                     {"failedToInstall", ListOrNull(rollout.install.failed)},
                                     {"waitingToUninstall", ListOrNull(rollout.uninstall.waiting)},
                                     {"uninstalling", ListOrNull(rollout.uninstall.working)},
                                     {"failedToUninstall", ListOrNull(rollout.uninstall.failed)}});
  const Value status = Value::Object(
      {{"kataNodes", nodes},
       {"runtimeClasses", runtime_classes},
       {"waitingForMcoToStart", rollout.waiting_for_mco},
       {"conditions", Value::Array({InProgress(config.in_progress(), progress, now)})}});
  return Value::Object({{"status", status}});
}

}  // namespace kstage::kata
