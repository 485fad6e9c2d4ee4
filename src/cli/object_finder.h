#pragma once

#include <string>
#include <vector>

#include "base/executor.h"
#include "base/result.h"
#include "cluster/cluster.h"

namespace kstage::cli {

// An object as a user names it.
struct ObjectReference {
  // As kubectl takes it: Pod, pods, po or deployments.apps.
  std::string kind;
  std::string ns;
  std::string name;
};

// Reads the object, or says what comes nearest to it. Of several versions or groups that have such
// a kind, "v1" wins, and then the first of `api_versions`.
Result<Value> FindObject(Executor& executor, Cluster& cluster, const ObjectReference& reference,
                         std::vector<std::string> api_versions);

}  // namespace kstage::cli
