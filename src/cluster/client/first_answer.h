#pragma once

#include <functional>
#include <string>

#include "base/executor.h"
#include "base/result.h"
#include "cluster/cluster.h"

namespace kstage {

// Waits until the API server has answered once, `patience` is over, or `cancelled` holds. `server`
// names it in messages.
Result<> AwaitServer(Executor& executor, Cluster& cluster, const std::string& server,
                     Duration patience, const std::function<bool()>& cancelled);

}  // namespace kstage
