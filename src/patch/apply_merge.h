#pragma once

#include "base/result.h"
#include "schema/type.h"
#include "value/value.h"

namespace kstage {

// `config` laid over `live` as server-side apply does it, with nothing removed.
Result<Value> ApplyMerge(const Value& live, const Value& config, const schema::Type* type);

// Whether an apply treats the parts of `value` one by one, rather than replacing it whole.
bool IsGranular(const Value& value, const schema::Type* type);

// What tells an item of a granular list from the others: an object of its key fields, or itself.
Value ItemIdentity(const Value& item, const schema::Type& list);

}  // namespace kstage
