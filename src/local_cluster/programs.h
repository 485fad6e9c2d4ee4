#pragma once

#include <map>
#include <string>
#include <vector>

#include "local_cluster/cluster_options.h"
#include "local_cluster/components.h"

namespace kstage {

// What a new cluster runs.
struct ClusterPrograms {
  // By name. The kubelet is absent if it is this kstage, and a tool if it is looked up when needed.
  std::map<std::string, std::string> paths;
  PlaneReleases releases;
  // What would have to be installed. Those programs' paths are only their names.
  std::vector<std::string> missing;
};

enum class Installing { kAllowed, kNotNow };

// Finds or installs the programs that the options ask for, and asks them their versions. It fails
// rather than give another minor version of Kubernetes than is wanted. It blocks.
Result<ClusterPrograms> ChoosePrograms(const ClusterOptions& options, Installing installing);

}  // namespace kstage
