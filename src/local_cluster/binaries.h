#pragma once

#include <optional>
#include <string>

#include "base/result.h"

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

  // The absolute path of a program that the user named: a file, or a name on PATH.
  static Result<std::string> Check(const std::string& given);

 private:
  Result<> Install() const;

  std::string cache_;
};

}  // namespace kstage
