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
  void OnNodeProbe(const Value& before, const Value& after);

  Matches& matches_;
  bool serverless_;
  Controller controller_;
  Trigger on_match_;
  Collection::Listener node_probes_;
};

}  // namespace kstage::probes
