#pragma once

#include "controllers/pod_probe_marker/matches.h"

namespace kstage::probes {

// Turns the results of probes into their pods' conditions, labels and annotations.
class PodController {
 public:
  // With `serverless`, a pod on a virtual kubelet is marked by the conditions that its provider
  // sets.
  PodController(Runtime& runtime, Matches& matches, bool serverless);

 private:
  Plan Reconcile(const Visit& visit);

  Matches& matches_;
  bool serverless_;
  // The items of the NodePodProbes' status, by node and pod.
  EntryIndex reports_;
  Controller controller_;
  Trigger on_match_;
};

}  // namespace kstage::probes
