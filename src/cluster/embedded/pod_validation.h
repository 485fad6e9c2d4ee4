#pragma once

#include "base/result.h"
#include "value/value.h"

namespace kstage::embedded {

// The API server's checks that a controller or a Stage is likely to run into. `before` is null for
// a new pod.
Result<> ValidatePod(const Value& before, const Value& pod);

}  // namespace kstage::embedded
