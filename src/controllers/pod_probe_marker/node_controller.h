#pragma once

#include <vector>

#include "controllers/pod_probe_marker/api.h"
#include "controllers/pod_probe_marker/matches.h"

namespace kstage::probes {

// Gives each node its NodePodProbe, and lists the probes of that node's pods in it.
class NodeController {
 public:
  NodeController(Runtime& runtime, Matches& matches);

 private:
  Plan Reconcile(const Visit& visit);
  std::vector<Value> WantedEntries(const Value& node_probe, const Visit& visit);
  Value Revise(const Value& listed, const Value& wanted, Reader& reader);

  Matches& matches_;
  Counter entries_read_;
  Controller controller_;
  Trigger on_node_;
  Trigger on_node_probe_;
};

}  // namespace kstage::probes
