#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/configuration.h"
#include "engine/controller_seat.h"
#include "kubelet/kubelet.h"
#include "runtime/runtime.h"
#include "stage/cluster_stages.h"
#include "stage/stage_engine.h"

namespace kstage {

// One instance of kstage on one cluster. It works, on the executor, for as long as it exists.
// Destroying it without Stop is a crash, and a new one takes up from the cluster's state alone.
class Engine {
 public:
  // Each list is empty if all is well in that respect.
  struct Health {
    std::vector<std::string> failing;  // Kinds whose list or watch keeps failing.
    std::vector<std::string> missing;  // Kinds that are not listed yet, not served, or forbidden.
  };

  // The observer may be null.
  Engine(Executor& executor, Cluster& cluster, Configuration configuration,
         stage::Observer* observer = nullptr);

  // Replaces the Stages of the configuration.
  void SetStages(std::vector<stage::StagePtr> stages);
  // Likewise its controllers. One that is left out stops, and remembers nothing if it comes back.
  void SetControllers(const std::vector<const ControllerDefinition*>& controllers);

  // Runs the executor until the writes in flight are done and the Leases are given up, or until the
  // deadline. Returns whether all that was done.
  bool Stop(Time deadline);

  // The `response` to an AdmissionReview's `request`; null if no controller has such a webhook.
  Value Admit(std::string_view path, const Value& request);

  Health health() const;
  // Whether every kind that is needed has been listed, or is known to be unavailable.
  bool started() const;

  Metrics& metrics() { return metrics_; }
  Runtime& runtime() { return runtime_; }
  const kubelet::Kubelet& kubelet() const { return kubelet_; }
  kubelet::Kubelet& kubelet() { return kubelet_; }
  // Empty unless Stages are read from the cluster.
  const std::optional<stage::ClusterStages>& cluster_stages() const { return cluster_stages_; }
  const stage::StageEngine& stages() const { return stages_; }

 private:
  void UpdateStages();
  void WarnIfNothingStarts(const std::vector<stage::StagePtr>& stages);

  Value options_;
  std::string identity_;
  std::string election_namespace_;
  Metrics metrics_;
  Runtime runtime_;
  kubelet::Kubelet kubelet_;
  stage::StageEngine stages_;
  std::vector<stage::StagePtr> configured_;
  std::vector<stage::StagePtr> from_cluster_;
  bool lacks_base_ = false;
  std::optional<stage::ClusterStages> cluster_stages_;
  std::map<std::string_view, ControllerSeat> controllers_;
};

}  // namespace kstage
