#pragma once

#include "cluster/embedded/call.h"

namespace kstage::embedded {

// A built-in object as the API server passes it from admission to validation: without the fields
// whose feature gates are off, and with those that follow from others. `before` is null for a new
// one.
Value Prepared(const Kind& kind, const Value& before, const Value& object);

}  // namespace kstage::embedded
