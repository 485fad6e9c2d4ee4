#pragma once

#include "base/result.h"
#include "value/value.h"

namespace kstage {

// RFC 6902, with the liberties of the API server: `replace` may set an absent key, `test` takes an
// absent key for null, and a negative index counts from the end.
Result<Value> JsonPatch(const Value& document, const Value& operations);

}  // namespace kstage
