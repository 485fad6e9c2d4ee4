#pragma once

#include <cstdint>
#include <span>

#include "base/result.h"
#include "controllers/stand_ins/autoscaler_view.h"

namespace kstage::stand_ins {

struct MeasuredPod {
  Value pod;
  // Its PodMetrics, or null.
  Value sample;
};

struct ReplicaEstimate {
  int64_t replicas = 0;
  // The `current` of the metric's status.
  Value current;
};

// How many replicas would bring one metric to its target, by the real autoscaler's rules. Pods that
// are unready or unmeasured are taken to be at whichever extreme argues against the change.
Result<ReplicaEstimate> EstimateReplicas(MetricView metric, std::span<const MeasuredPod> pods,
                                         int64_t replicas, Time now);

}  // namespace kstage::stand_ins
