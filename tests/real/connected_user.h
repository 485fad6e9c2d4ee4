#pragma once

#include <string>

#include "cluster/client/session.h"
#include "real/real_cluster.h"

namespace kstage::testing {

// A client in this process, for the cluster of a kubeconfig. It sends no request twice.
struct ConnectedUser {
  explicit ConnectedUser(const std::string& kubeconfig)
      : cluster(loop, LoadKubeconfig(kubeconfig)) {}

  EventLoop loop;
  RemoteCluster cluster;
  Session session{loop, cluster, {.retries = Retries::kNone}};
};

}  // namespace kstage::testing
