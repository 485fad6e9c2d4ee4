#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/executor.h"
#include "base/metrics.h"
#include "cluster/cluster.h"
#include "kubelet/usage_rules.h"

namespace kstage {

// Which parts of a control plane are played.
struct StandInRoles {
  bool scheduler = true;
  bool controller_manager = true;
  // Whether the cluster is served. The controller manager then has more to do.
  bool served = false;
  // The PEM that is published in each namespace of a served cluster. If empty, none is.
  std::string root_authority;
  // What containers use, for autoscalers.
  kubelet::UsageConfig usage;
};

// Plays the workload controllers, the scheduler and the care of lost nodes for a cluster that has
// none. They cache no pods until there is work that needs them, such as a workload or an unbound
// pod. docs/stand-ins.md says what they do and what they leave out.
class StandIns {
 public:
  // The connection must outlive them.
  StandIns(Executor& executor, Cluster& cluster, uint64_t seed, StandInRoles roles = {});
  ~StandIns();

  // Of their own runtime, apart from any engine's.
  const Metrics& metrics() const { return metrics_; }

 private:
  class Parts;

  Metrics metrics_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace kstage
