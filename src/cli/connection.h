#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cli/command.h"
#include "cluster/remote/remote_cluster.h"

namespace kstage::cli {

// --kubeconfig, --context, --master and --startup-timeout.
std::vector<Flag> ConnectionFlags();

// An unset shell variable must not stand for the user's current cluster.
Result<> RefuseEmptyConnectionFlags(const Arguments& arguments);

Result<ClientConfig> ClientConfigOf(const Arguments& arguments);

// Waits until the API server has answered once, the start-up time is over, or `cancelled` holds.
Result<std::unique_ptr<RemoteCluster>> Connect(
    EventLoop& loop, const Arguments& arguments,
    const std::function<bool()>& cancelled = [] { return false; });

}  // namespace kstage::cli
