#pragma once

#include <span>

#include "cluster/client/session.h"

namespace kstage {

// Puts a snapshot's objects into a cluster, in place of their namesakes. Each keeps its status and,
// under their new UIDs, its owners. It fails if any object did, after trying them all. No
// controller should run meanwhile. Nodes that were simulated on loopback get `kubelet_port`.
Result<> Restore(Session& session, std::span<const Value> objects, int kubelet_port);

}  // namespace kstage
