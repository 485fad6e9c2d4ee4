#pragma once

#include <span>

#include "local_cluster/local_cluster.h"

namespace kstage {

// Puts a snapshot's objects into a running cluster, in place of their namesakes, while its
// controllers are stopped. Each keeps its status and, under their new UIDs, its owners. It fails if
// any object did, after trying them all. The caller holds the cluster's lock.
Result<> Restore(const LocalCluster& cluster, Operation& operation, Session& session, std::span<const Value> objects);

}  // namespace kstage
