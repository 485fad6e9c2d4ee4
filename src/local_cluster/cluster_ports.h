#pragma once

#include <string>
#include <vector>

#include "local_cluster/cluster_options.h"
#include "local_cluster/components.h"

namespace kstage {

// Where a new cluster's components will listen.
struct ClusterPorts {
  // A port that a patch gives a component wins over that of its option, and the others are free
  // ones that no other cluster has.
  static Result<ClusterPorts> Reserve(const ClusterOptions& options);

  std::vector<ReservedPort*> all();

  PlanePorts plane;
  ReservedPort controller_manager;
  ReservedPort kubelet;
  // The URL of etcd for its clients.
  std::string etcd;
};

// The URL at which the scheduler or the controller manager serves; empty if a patch turns that off.
std::string ServerOf(const ClusterOptions& options, std::string_view component,
                     const ReservedPort& port);

}  // namespace kstage
