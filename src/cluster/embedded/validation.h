#pragma once

#include "base/result.h"
#include "cluster/embedded/store.h"
#include "value/value.h"

namespace kstage::embedded {

// Checks a normal object's metadata, the rules of its kind, and a CRD's `required` and `enum`.
// What is the same as in `before`, which is null for a new object, is not checked again.
Result<> Validate(const Kind& kind, const Value& before, const Value& after);

}  // namespace kstage::embedded
