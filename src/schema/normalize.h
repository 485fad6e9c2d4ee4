#pragma once

#include "base/result.h"
#include "schema/type.h"
#include "value/value.h"

namespace kstage::schema {

// A server that is newer than our table stores fields that the table lacks.
enum class UnknownFields { kDrop, kKeep };

// The object as the API server holds it after decoding: without unknown fields, nulls and the zero
// values that it omits; with the fields that it always writes and the defaults of the schema; times
// in UTC and cut to their precision; quantities canonical. For a custom resource, that is pruning
// and defaulting. A value of the wrong type is an error that names the field.
//
// `previous` is an earlier version that is normal already. Parts equal to it are taken as they are,
// so the cost follows the size of the change. If the result equals it, the write is a no-op; the
// converse does not hold, as the server has further defaults.
Result<Value> Normalize(const Value& object, const Type* type,
                        const Value& previous = Value::Null(),
                        UnknownFields unknown = UnknownFields::kDrop);

}  // namespace kstage::schema
