#pragma once

#include <optional>
#include <string>

#include "local_cluster/blueprint.h"
#include "local_cluster/local_cluster.h"

namespace kstage {

struct CreationOptions {
  int64_t nodes = 0;
  // How long to wait for those nodes to take pods. Running out of it is only a warning.
  Duration wait{};
  // For all but the installing of programs. Zero means no limit.
  Duration timeout{};
};

// Makes the cluster and starts it, or only starts it if it exists. If a new one fails, or this
// process is interrupted or killed, no process, file or kubeconfig entry of it remains.
Result<> CreateCluster(const ClusterFolder& folder, const ClusterOrder& order,
                       const CreationOptions& options);

// The shell commands that come nearest to that.
Result<std::string> CreationScript(const ClusterFolder& folder, const ClusterOrder& order,
                                   const CreationOptions& options);

}  // namespace kstage
