#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "local_cluster/release.h"

// Where etcd and the programs of Kubernetes come from.
namespace kstage {

class Binaries {
 public:
  // Empty means $KSTAGE_CACHE, or else kstage in the user's cache folder.
  explicit Binaries(std::string cache = "");

  // In the build's environment, on PATH, or in the cache.
  std::optional<std::string> Find(const std::string& program) const;
  // Likewise, or else after installing the pinned packages into the cache. It blocks.
  Result<std::string> Obtain(const std::string& program) const;

  // The folder with the programs of that release of Kubernetes, if they have been installed.
  std::optional<std::string> FindKubernetes(const Release& release) const;
  // Likewise, or else after installing them. It blocks.
  Result<std::string> ObtainKubernetes(const Release& release) const;
  // The release of conda-forge that is nearest to `wanted`. It blocks to ask, unless an answer is
  // remembered from an earlier time.
  Result<Release> NearestKubernetes(const Release& wanted) const;

  // The absolute path of a program that the user named: a file, or a name on PATH.
  static Result<std::string> Check(const std::string& given);

 private:
  // Runs scripts/environment.sh, and gives its output.
  Result<std::string> RunScript(const std::vector<std::string>& arguments,
                                const std::string& job) const;
  Result<> Install(const std::string& name, const std::string& environment,
                   const std::string& job) const;

  std::string cache_;
};

}  // namespace kstage
