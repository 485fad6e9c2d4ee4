#pragma once

#include <string>

#include "base/result.h"
#include "value/value.h"

// Changes to a kubeconfig that is not ours. Each takes the lock that kubectl takes, replaces the
// file in one step, and keeps its other entries.
namespace kstage {

// The file that kubectl would write to.
std::string DefaultKubeconfig();

// `ours` has one cluster, user and context. They replace their namesakes and become current.
Result<> AddToKubeconfig(const std::string& file, const Value& ours);

// Removes the entries called `name`, unless that cluster is at another server than `server`.
Result<> RemoveFromKubeconfig(const std::string& file, const std::string& name,
                              const std::string& server);

}  // namespace kstage
