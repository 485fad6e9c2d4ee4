#pragma once

#include <absl/container/flat_hash_map.h>

#include "controllers/pod_probe_marker/matches.h"

namespace kstage::probes {

// Keeps each marker's finalizer and status, and reports one that is invalid.
class MarkerController {
 public:
  MarkerController(Runtime& runtime, Matches& matches);

 private:
  // The last count of a marker's pods, since when it has been that, and the last write of any.
  struct Pace {
    size_t count = 0;
    Time changed;
    Time written;
  };

  Plan Reconcile(const Visit& visit);
  Plan Report(MarkerView marker, Reader& reader);

  const Executor& clock_;
  absl::flat_hash_map<ObjectKey, Pace> paces_;
  Matches& matches_;
  Controller controller_;
  Trigger on_marker_;
};

}  // namespace kstage::probes
