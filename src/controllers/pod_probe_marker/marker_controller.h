#pragma once

#include "controllers/pod_probe_marker/matches.h"

namespace kstage::probes {

// Keeps each marker's finalizer and status, and reports one that is invalid.
class MarkerController {
 public:
  MarkerController(Runtime& runtime, Matches& matches);

 private:
  Plan Reconcile(const Visit& visit);

  Matches& matches_;
  Controller controller_;
  Trigger on_marker_;
};

}  // namespace kstage::probes
