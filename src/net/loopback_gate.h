#pragma once

#include <string>

#include "base/result.h"

// The API server dials nodes, pods and Services at whatever address their objects give. In a
// simulation those addresses are made up, or copied from a real cluster, and may well be some real
// machine's. So it dials through this proxy, which connects to loopback and to nothing else.
namespace kstage {

// The EgressSelectorConfiguration of an API server that runs in the same folder as the gate.
std::string GateConfiguration();

// Serves HTTP CONNECT on a Unix socket in the current folder. It returns only on failure.
Result<> RunLoopbackGate();

}  // namespace kstage
