#pragma once

#include "cluster/client/session.h"
#include "engine/engine.h"

namespace kstage {

// With its reconcilers stopped an engine only fills its cache. It takes no Lease, so it must not
// wait for one.
void MakePassive(Configuration& configuration);

// The Stages in the cluster are explained if the user names no others.
void ConsiderClusterStages(Session& session, bool names_none, Configuration& configuration);

// A large cluster may take long to list, but one that keeps failing is not waited for.
void AwaitCache(Engine& engine, Duration patience);

}  // namespace kstage
