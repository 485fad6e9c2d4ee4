#pragma once

#include <map>
#include <string>
#include <vector>

#include "local_cluster/local_cluster.h"

namespace kstage {

struct KubeconfigRequest {
  // With neither, it is the administrator's.
  std::string user;
  std::vector<std::string> groups;
  std::string host;  // The server's, as the client sees it.
  bool insecure = false;
};

Result<Value> IssueKubeconfig(const LocalCluster& cluster, const KubeconfigRequest& request);

// A program that works on a cluster. Its settings are variables, which also reach kubectl's
// plugins, and which the user's flags override.
struct ClusterTool {
  std::string program;  // A bare name, unless the user has named one.
  std::map<std::string, std::string> variables;
};

Result<ClusterTool> KubectlFor(const ClusterFolder& folder, const ClusterRecord& record);
Result<ClusterTool> EtcdctlFor(const ClusterFolder& folder, const ClusterRecord& record);

}  // namespace kstage
