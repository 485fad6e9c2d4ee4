#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/executor.h"
#include "cluster/cluster.h"

namespace kstage {

// Finds the resource behind a kind, and remembers those that it has found.
class Discovery {
 public:
  explicit Discovery(Cluster& cluster) : cluster_(cluster) {}

  // A kind that is not served gives 404. A remembered one is answered inside the call.
  void Resolve(const KindRef& kind, Reply<ResourcePtr> reply);
  void Forget(const KindRef& kind) { known_.erase(kind); }

 private:
  void Answer(const std::string& api_version, const ApiResult<std::vector<Resource>>& resources);

  Cluster& cluster_;
  std::map<KindRef, ResourcePtr> known_;
  std::map<std::string, std::vector<std::pair<KindRef, Reply<ResourcePtr>>>> waiting_;
  Lifetime lifetime_;
};

}  // namespace kstage
