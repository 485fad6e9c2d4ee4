#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <vector>

#include "controllers/pod_probe_marker/prober.h"
#include "runtime/trigger.h"

namespace kstage::probes {

// Runs the probes that NodePodProbes list, and reports their states in those objects' status.
class Daemon {
 public:
  // Whether a node is this daemon's. If not, the reader is woken when that may have changed.
  using Serves = std::function<bool(const Value& node_name, Reader& reader)>;

  Daemon(Runtime& runtime, Serves serves, ProbeSites sites);

 private:
  // By pod UID, container and name.
  using Probers = absl::flat_hash_map<Value, std::unique_ptr<Prober>>;

  // One item of a node's list, and its item in the status while its probers have these states.
  struct ProbedPod {
    // Null if no probe has a state.
    const Value& Report();

    Value listed;
    std::vector<const Prober*> probers;
    std::vector<Value> states;
    Value reported;
  };
  struct ProbedNode {
    Value list;
    Probers probers;
    std::vector<ProbedPod> pods;
  };

  Plan Reconcile(const Visit& visit);
  // Keeps the probers that the node's new list needs, and starts those that it lacks.
  void Follow(const Value& node_probe, ProbedNode& node);
  std::unique_ptr<Prober> Start(const ProbeTarget& target, const Value& probe,
                                const Value& node_probe);

  Runtime& runtime_;
  Serves serves_;
  ProbeSites sites_;
  Time start_;
  std::shared_ptr<Collection> node_probes_;
  Controller controller_;
  absl::flat_hash_map<ObjectKey, ProbedNode> nodes_;
  Trigger on_node_probe_;
};

}  // namespace kstage::probes
