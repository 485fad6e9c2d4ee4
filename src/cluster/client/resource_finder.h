#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/client/session.h"

namespace kstage {

// Searches all that a cluster serves. It asks for each version's resources only once.
class ResourceFinder {
 public:
  // Of several versions or groups that have a name, "v1" wins, and then the first of `preferred`.
  explicit ResourceFinder(Session& session, std::vector<std::string> preferred = {})
      : session_(session), preferred_(std::move(preferred)) {}

  // By a name as kubectl takes it: Pod, pods, po, deployments.apps or deployments.v1.apps. `noun`
  // is what the user knows that name as.
  Result<ResourcePtr> Find(std::string_view name, std::string_view noun = "resource");
  // Of every version, a group's preferred one first. One that does not answer is only a warning.
  Result<std::vector<ResourcePtr>> All();

 private:
  Result<std::vector<std::string>> Versions();
  ApiResult<std::span<const ResourcePtr>> ResourcesOf(const std::string& api_version);

  Session& session_;
  std::vector<std::string> preferred_;
  std::map<std::string, std::vector<ResourcePtr>> resources_;
};

}  // namespace kstage
