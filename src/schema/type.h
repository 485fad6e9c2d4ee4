#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "value/value.h"

namespace kstage::schema {

struct Type;

struct Field {
  Value name;  // A string.
  const Type* type = nullptr;
  // What the API server does with the zero value ("", 0, false, an empty list or map).
  enum class Presence {
    kOmitEmpty,  // Leaves it out: unset and zero are the same.
    kOptional,   // Keeps it apart from unset: a pointer in Go.
    kAlways,     // Writes it even when unset.
  };
  Presence presence = Presence::kOmitEmpty;
  // From a CRD; null if there is none.
  Value default_value;
};

// The type of a field or a whole object. Wherever a Type is passed by pointer, null means that
// nothing is known.
struct Type {
  enum class Kind {
    kAny,
    kStruct,
    kMap,
    kList,
    kString,
    kInt,
    kNumber,
    kBool,
    kTime,
    kMicroTime,
    kQuantity,
    kIntOrString,
  };

  Kind kind = Kind::kAny;
  std::string name;               // Of a built-in struct, such as "PodSpec".
  std::vector<Field> fields;      // Of a struct, sorted by name.
  const Type* element = nullptr;  // Of a list or a map.

  const Field* FindField(std::string_view field_name) const;
};

}  // namespace kstage::schema
