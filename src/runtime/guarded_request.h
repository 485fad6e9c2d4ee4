#pragma once

#include "cluster/cluster.h"
#include "runtime/write.h"

namespace kstage {

// The request for a write, with its guards in the form that the server honours. `current` is the
// object as last seen, or null. For an upsert it is the patch if there is a `current`.
Request GuardedRequest(const Write& write, ResourcePtr resource, const Value& current);

}  // namespace kstage
