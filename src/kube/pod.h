#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kube/object.h"

namespace kstage {

// Reads an item of a pod's `containers` or `initContainers`.
class ContainerView {
 public:
  explicit ContainerView(const Value& container) : container_(container) {}

  bool exists() const { return !container_.is_null(); }
  const Value& name() const { return container_["name"]; }
  const Value& env() const { return container_["env"]; }
  const Value& requests() const { return container_["resources"]["requests"]; }
  // For an init container: whether it goes on running beside the others.
  bool is_sidecar() const { return container_["restartPolicy"].str() == "Always"; }
  // The number of the port that has this name, or null.
  const Value& port(const Value& name) const;

 private:
  const Value& container_;
};

// Reads the `spec` of a pod, or of a template.
class PodSpecView {
 public:
  explicit PodSpecView(const Value& spec) : spec_(spec) {}

  // Null until the pod is bound.
  const Value& node_name() const { return spec_["nodeName"]; }
  std::string_view scheduler_name() const { return spec_["schedulerName"].str(); }
  bool gated() const { return !spec_["schedulingGates"].empty(); }
  int64_t priority() const { return spec_["priority"].integer(); }
  const Value& node_selector() const { return spec_["nodeSelector"]; }
  const Value& required_node_affinity() const {
    return spec_["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  }
  const Value& tolerations() const { return spec_["tolerations"]; }

  const Value& containers() const { return spec_["containers"]; }
  const Value& init_containers() const { return spec_["initContainers"]; }
  // The regular container or the sidecar of this name.
  ContainerView running_container(const Value& name) const;
  // Of the pod as a whole.
  const Value& requests() const { return spec_["resources"]["requests"]; }
  const Value& overhead() const { return spec_["overhead"]; }
  const Value& volumes() const { return spec_["volumes"]; }
  bool host_network() const { return spec_["hostNetwork"].boolean(); }
  const Value& runtime_class() const { return spec_["runtimeClassName"]; }
  std::string_view restart_policy() const { return spec_["restartPolicy"].str(); }

  const Value& value() const { return spec_; }

 private:
  const Value& spec_;
};

// "Guaranteed", "Burstable" or "BestEffort". The quantities must be valid.
std::string_view QosClassOf(PodSpecView spec);

// Reads an item of a pod's `containerStatuses` or `initContainerStatuses`.
class ContainerStatusView {
 public:
  explicit ContainerStatusView(const Value& status) : status_(status) {}

  std::string_view id() const { return status_["containerID"].str(); }
  int64_t restarts() const { return status_["restartCount"].integer(); }
  // Each is null unless the container is in that state.
  const Value& waiting() const { return status_["state"]["waiting"]; }
  const Value& running() const { return status_["state"]["running"]; }
  const Value& terminated() const { return status_["state"]["terminated"]; }
  std::optional<Time> running_since() const { return ParseTime(running()["startedAt"].str()); }
  bool has_run() const {
    return !running().is_null() || !terminated().is_null() || !status_["lastState"].empty();
  }

 private:
  const Value& status_;
};

// In the order of a pod's life.
enum class PodPhase { kPending, kUnknown, kRunning, kSucceeded, kFailed };
constexpr bool HasEnded(PodPhase phase) { return phase >= PodPhase::kSucceeded; }

class PodView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  PodSpecView pod_spec() const { return PodSpecView(spec()); }
  // Null until the pod is bound.
  const Value& node_name() const { return pod_spec().node_name(); }
  bool bound() const { return !node_name().is_null(); }

  // A pod without one is pending.
  PodPhase phase() const;
  // Whether it has succeeded or failed.
  bool ended() const { return HasEnded(phase()); }
  // Whether it exists, is not being deleted, and has not ended.
  bool active() const { return exists() && !terminating() && !ended(); }
  std::string_view ip() const { return status()["podIP"].str(); }

  std::span<const Value> container_statuses() const {
    return status()["containerStatuses"].items();
  }
  std::span<const Value> init_container_statuses() const {
    return status()["initContainerStatuses"].items();
  }
  // Of all its containers together.
  int64_t restarts() const;
};

}  // namespace kstage
