#pragma once

#include "base/executor.h"
#include "base/result.h"
#include "cluster/cluster.h"
#include "scenario/ledger.h"

namespace kstage {

// Removes what belongs to a run, and returns when it is gone. It waits for no grace period,
// finalizer or controller manager. A namespace that the run made goes with all its contents;
// nothing else that is not in the ledger's Belongings is touched. An error names what is left.
Result<> Sweep(Executor& executor, Cluster& cluster, Ledger& ledger);

}  // namespace kstage
