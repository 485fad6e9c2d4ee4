#pragma once

#include "cluster/embedded/call.h"
#include "patch/managed_fields.h"

// Server-side apply. Unless the cluster is served, ownership is recorded from an object's first
// apply on; until then, all that the server did not put there itself counts as one other writer's.

namespace kstage::embedded {

FieldOwner OwnerOf(const Request& request, bool applies);

// The object that an apply proposes in place of the old one, which may be absent, with its new
// owners. With `timed`, their entries are as a real server's, with times and in its order.
ApiResult<Stored> ProposeApply(const Call& call, bool timed);

// Whether two lists of managedFields differ in nothing else.
bool SameButForTimes(const Value& a, const Value& b);

}  // namespace kstage::embedded
