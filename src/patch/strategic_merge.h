#pragma once

#include "base/result.h"
#include "schema/type.h"
#include "value/value.h"

namespace kstage {

// A strategic merge patch of one object onto another, with $patch, $retainKeys, $setElementOrder
// and $deleteFromPrimitiveList. Merged lists end up in the order that the API server gives them.
Result<Value> StrategicMerge(const Value& object, const Value& patch, const schema::Type* type);

}  // namespace kstage
