#pragma once

#include "schema/catalog.h"

namespace kstage::embedded {

// A built-in object as the API server passes it from admission to validation: without the fields
// whose feature gates are off, and with those that follow from others. `before` is null for a new
// one.
Value Prepared(const schema::KindInfo& kind, const Value& before, const Value& object);

// Of equal owner references, it keeps the first.
Value WithoutRepeatedOwners(const Value& object);

}  // namespace kstage::embedded
