#pragma once

#include "value/value.h"

namespace kstage::results {

// The merge patch (RFC 7386) from one object to another. Such a patch cannot set a member to null,
// so where `after` has gained one, the patch removes it instead, and `exact` becomes false.
Value MergePatchBetween(const Value& before, const Value& after, bool& exact);

}  // namespace kstage::results
