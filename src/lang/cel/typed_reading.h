#pragma once

#include "schema/type.h"
#include "value/value.h"

namespace kstage::cel {

class Datum;

// The type, if it is a struct with known fields; otherwise null.
inline const schema::Type* AsStruct(const schema::Type* type) {
  const bool known =
      type != nullptr && type->kind == schema::Type::Kind::kStruct && !type->fields.empty();
  return known ? type : nullptr;
}

// The type of a list's items or of a map's values.
inline const schema::Type* ElementOf(const schema::Type* type) {
  return type == nullptr ? nullptr : type->element;
}

// What `has()` says of a field. `value` is null if the object lacks it.
bool IsSet(const schema::Field& field, const Value* value);
Datum ReadField(const schema::Field& field, const Value* value);

}  // namespace kstage::cel
