#pragma once

#include <string>
#include <vector>

#include "cluster/remote/client_config.h"
#include "gateway/dealer.h"
#include "net/event_loop.h"

namespace kstage::gateway {

// Runs a command behind a gateway, logs each fault, and gives the command's exit code. SIGINT,
// SIGTERM and SIGHUP are passed on to it, and a second one kills it.
Result<int> RunUnderFaults(EventLoop& loop, const ClientConfig& cluster, const Odds& odds,
                           const std::vector<std::string>& command);

}  // namespace kstage::gateway
