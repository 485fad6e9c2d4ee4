#pragma once

#include <string>
#include <vector>

#include "local_cluster/cluster_folder.h"
#include "local_cluster/cluster_options.h"
#include "local_cluster/credentials.h"
#include "local_cluster/programs.h"
#include "net/reserved_port.h"

namespace kstage {

struct Configuration;

// What is asked of a new cluster.
struct ClusterOrder {
  // Adds the CRDs, webhooks and default rules that a kubelet of this configuration needs.
  void Equip(const Configuration& kubelet);

  ClusterOptions options;
  // For the kubelet and for `scale`.
  std::vector<Value> documents;
  // For `kstage run`, beside those that connect it.
  std::vector<std::string> kubelet_arguments;
  std::vector<Value> crds;
  // Webhook configurations, whose URLs are only paths on the kubelet endpoint.
  std::vector<Value> webhooks;
  std::string kubeconfig;  // The user's; empty for none.
};

// A cluster that could be made. Drawing it up writes nothing.
struct Blueprint {
  ClusterRecord record;
  Files files;
  std::vector<ReservedPort> held_ports;
};

Result<Blueprint> DrawUp(const ClusterFolder& folder, const ClusterOrder& order,
                         const ClusterPrograms& programs);

}  // namespace kstage
