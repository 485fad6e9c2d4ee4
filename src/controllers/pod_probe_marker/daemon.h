#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>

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

  Plan Reconcile(const Visit& visit);
  // Moves the probers that a listed pod needs from `old`, starts the rest, and gives their states.
  Value Probe(const Value& listed, const Value& node_probe, Probers& old, Probers& probers);
  std::unique_ptr<Prober> Start(const ProbeTarget& target, const Value& probe,
                                const Value& node_probe);

  Runtime& runtime_;
  Serves serves_;
  ProbeSites sites_;
  Time start_;
  std::shared_ptr<Collection> node_probes_;
  Controller controller_;
  absl::flat_hash_map<ObjectKey, Probers> probers_by_node_;
  Trigger on_node_probe_;
};

}  // namespace kstage::probes
