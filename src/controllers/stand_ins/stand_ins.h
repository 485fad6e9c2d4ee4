#pragma once

#include <cstdint>
#include <memory>

#include "base/executor.h"
#include "base/metrics.h"
#include "cluster/cluster.h"

namespace kstage {

// Plays the workload controllers, the scheduler and the pod collector for a cluster that has none.
// They cache no pods until there is a workload, an unbound pod or a deleted node.
// docs/stand-ins.md says what they do and what they leave out.
class StandIns {
 public:
  // The connection must outlive them.
  StandIns(Executor& executor, Cluster& cluster, uint64_t seed);
  ~StandIns();

  // Of their own runtime, apart from any engine's.
  const Metrics& metrics() const { return metrics_; }

 private:
  class Parts;

  Metrics metrics_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kstage
