#pragma once

#include <algorithm>
#include <string_view>

#include "kube/node.h"

// The KataConfig, and what it reads of OpenShift's Machine Config Operator (MCO).
namespace kstage::kata {

inline const KindRef kConfigKind{"kataconfiguration.openshift.io/v1", "KataConfig"};
inline const KindRef kPoolKind{"machineconfiguration.openshift.io/v1", "MachineConfigPool"};

inline constexpr std::string_view kFinalizer = "kataconfiguration.openshift.io/finalizer";
inline constexpr std::string_view kKataRole = "node-role.kubernetes.io/kata-oc";
inline constexpr std::string_view kMasterRole = "node-role.kubernetes.io/master";
inline constexpr std::string_view kWorkerRole = "node-role.kubernetes.io/worker";
inline constexpr std::string_view kConfigRole = "machineconfiguration.openshift.io/role";
inline constexpr std::string_view kEligibleLabel = "feature.node.kubernetes.io/runtime.kata";

enum class Shape {
  kRegular,
  kConverged,  // The masters double as workers.
};

// The pool that runs kata, and the label of its nodes.
inline std::string_view KataPoolName(Shape shape) {
  return shape == Shape::kRegular ? "kata-oc" : "master";
}
inline std::string_view KataPoolLabel(Shape shape) {
  return shape == Shape::kRegular ? kKataRole : kMasterRole;
}

// Without a `spec` the server applies no defaults, so they are here too.
class ConfigView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  const Value& selector() const { return spec()["kataConfigPoolSelector"]; }
  bool checks_eligibility() const { return spec()["checkNodeEligibility"].boolean(); }
  bool asks_for_peer_pods() const { return spec()["enablePeerPods"].boolean(); }
  std::string_view log_level() const {
    const std::string_view level = spec()["logLevel"].str();
    return level.empty() ? "info" : level;
  }
  ConditionView in_progress() const { return condition("InProgress"); }
  const Value& runtime_classes() const { return status()["runtimeClasses"]; }
};

// A node, as the MCO tells of it.
class MachineView : public NodeView {
 public:
  using NodeView::NodeView;

  // A node with only what this view reads, so that it is the same after a heartbeat.
  static Value Project(const Value& node);

  bool has(std::string_view label) const { return labels().has(label); }
  bool eligible() const { return label(kEligibleLabel) == "true"; }
  // The MCO leaves those out of every pool.
  bool runs_windows() const { return label("kubernetes.io/os") == "windows"; }
  std::string_view state() const { return annotation(kState); }
  std::string_view reason() const { return annotation(kReason); }
  std::string_view current_config() const { return annotation(kCurrent); }
  std::string_view desired_config() const { return annotation(kDesired); }

 private:
  static constexpr std::string_view kState = "machineconfiguration.openshift.io/state";
  static constexpr std::string_view kReason = "machineconfiguration.openshift.io/reason";
  static constexpr std::string_view kCurrent = "machineconfiguration.openshift.io/currentConfig";
  static constexpr std::string_view kDesired = "machineconfiguration.openshift.io/desiredConfig";
};

inline Value MachineView::Project(const Value& node) {
  const ObjectView view(node);
  Value annotations;
  for (const std::string_view key : {kState, kReason, kCurrent, kDesired}) {
    annotations = annotations.With(key, view.annotations()[key]);
  }
  const Value metadata = Value::Object({{"name", view.name()},
                                        {"uid", view.uid()},
                                        {"labels", view.labels()},
                                        {"annotations", annotations}});
  return Value::Object({{"apiVersion", "v1"}, {"kind", "Node"}, {"metadata", metadata}});
}

class PoolView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  bool custom() const { return name() != "master" && name() != "worker" && name() != "kata-oc"; }
  const Value& node_selector() const { return spec()["nodeSelector"]; }
  bool updating() const { return condition("Updating").is_true(); }
  bool updated() const { return condition("Updated").is_true(); }
  // Null until the MCO has counted.
  const Value& machine_count() const { return status()["machineCount"]; }
  // The rendered config that its nodes are to end with.
  std::string_view target() const { return spec()["configuration"]["name"].str(); }
  bool target_includes(std::string_view machine_config) const {
    return std::ranges::any_of(spec()["configuration"]["source"].items(), [&](const Value& source) {
      return source["name"].str() == machine_config;
    });
  }
};

}  // namespace kstage::kata
