#pragma once

#include "base/time.h"
#include "cluster/cluster.h"
#include "cluster/embedded/store.h"

// Server-side apply. Ownership is recorded from an object's first apply on; until then, all that
// the server did not put there itself counts as one other writer's.
namespace kstage::embedded {

// The object that an apply proposes in place of `old`, which may be absent, with its new owners.
ApiResult<Stored> ProposeApply(const Kind& kind, const Request& request, const Stored& old,
                               Time now);

// The managedFields after any other write.
Value OwnersAfterUpdate(const Kind& kind, const Request& request, const Stored& old,
                        const Value& after);

}  // namespace kstage::embedded
