#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kube/node.h"
#include "kube/pod.h"
#include "kube/probe.h"

// The words and rules of OpenKruise's API that the controllers and the daemon share.
namespace kstage::probes {

inline const KindRef kMarkerKind{"apps.kruise.io/v1alpha1", "PodProbeMarker"};
inline const KindRef kNodeProbeKind{"apps.kruise.io/v1alpha1", "NodePodProbe"};
inline constexpr std::string_view kFinalizer = "kruise.io/node-pod-probe-cleanup";

inline constexpr std::string_view kSucceeded = "Succeeded";
inline constexpr std::string_view kFailed = "Failed";
inline constexpr std::string_view kUnknown = "Unknown";

// A probe of a marker. A NodePodProbe names it "<marker>#<probe>", under a pod of its namespace.
struct ProbeRef {
  ObjectKey marker;
  std::string_view probe;

  // Nothing if the name has no "#". It borrows from `name`.
  static std::optional<ProbeRef> Decode(std::string_view ns, std::string_view name);
  std::string Encode() const { return std::string(marker.name.str()) + "#" + std::string(probe); }
};

class MarkerView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  const Value& selector() const { return spec()["selector"]; }
  // Read each with ProbeItem.
  const Value& probes() const { return spec()["probes"]; }
  size_t matched_pods() const { return status()["matchedPods"].integer(); }
  // Whether one of its policies sets or removes this label.
  bool Marks(std::string_view label) const;
};

// An item of a marker's probes, or of a listed pod's. The latter has only the first three.
class ProbeItem {
 public:
  explicit ProbeItem(const Value& item) : item_(item) {}

  const Value& name() const { return item_["name"]; }
  const Value& container() const { return item_["containerName"]; }
  ProbeView probe() const { return ProbeView(item_["probe"]); }
  std::string_view condition_type() const { return item_["podConditionType"].str(); }
  // Read each with MarkerPolicy.
  std::span<const Value> policies() const { return item_["markerPolicy"].items(); }

 private:
  const Value& item_;
};

// The marks that a pod gets while a probe is in one state.
class MarkerPolicy {
 public:
  explicit MarkerPolicy(const Value& policy) : policy_(policy) {}

  std::string_view state() const { return policy_["state"].str(); }
  const Value& labels() const { return policy_["labels"]; }
  const Value& annotations() const { return policy_["annotations"]; }

 private:
  const Value& policy_;
};

// What a daemon has found for one probe.
class ProbeState {
 public:
  explicit ProbeState(const Value& state) : state_(state) {}

  const Value& name() const { return state_["name"]; }
  std::string_view state() const { return state_["state"].str(); }
  std::string_view message() const { return state_["message"].str(); }
  const Value& probed() const { return state_["lastProbeTime"]; }
  const Value& transition() const { return state_["lastTransitionTime"]; }

 private:
  const Value& state_;
};

// An item of a NodePodProbe's `spec.podProbes` or `status.podProbeStatuses`.
class PodEntry {
 public:
  explicit PodEntry(const Value& entry) : entry_(entry) {}

  ObjectKey key() const { return {entry_["namespace"].str(), entry_["name"].str()}; }
  std::string_view ns() const { return entry_["namespace"].str(); }
  const Value& uid() const { return entry_["uid"]; }
  std::string_view ip() const { return entry_["IP"].str(); }
  std::span<const Value> probes() const { return entry_["probes"].items(); }
  std::span<const Value> states() const { return entry_["probeStates"].items(); }
  // Null if it has none of that name.
  const Value& state(const Value& name) const { return FindBy(states(), "name", name); }

 private:
  const Value& entry_;
};

inline const Value& ListedPods(const Value& node_probe) { return node_probe["spec"]["podProbes"]; }
inline const Value& ReportedPods(const Value& node_probe) {
  return node_probe["status"]["podProbeStatuses"];
}

inline bool IsServerless(NodeView node) { return node.label("type") == "virtual-kubelet"; }

}  // namespace kstage::probes
