#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "schema/resource.h"
#include "value/object.h"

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

 private:
  const Value& entry_;
};

inline const Value& ListedPods(const Value& node_probe) { return node_probe["spec"]["podProbes"]; }
inline const Value& ReportedPods(const Value& node_probe) {
  return node_probe["status"]["podProbeStatuses"];
}

// The first item whose `field` is `wanted`, or null.
const Value& FindBy(std::span<const Value> items, std::string_view field, const Value& wanted);

// Whether a pod exists, is not being deleted, and has not ended.
bool IsActive(const Value& pod);
bool IsServerless(const Value& node);
// A regular container or a restartable init container; otherwise null.
const Value& FindContainer(const Value& pod, const Value& name);

}  // namespace kstage::probes
