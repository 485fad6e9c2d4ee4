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
  // Null if there is none.
  Value default_value;
  // Of an optional field: the server writes null rather than leave it out.
  bool null_when_unset = false;
  // From a CRD.
  bool required = false;
  // Only a Kubernetes newer than the pinned one has it.
  bool newer = false;
  // For clients that compute a strategic merge patch; empty if it is no more than `merges` says.
  std::string_view patch_strategy;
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

  // How a strategic merge patch treats a list: it replaces one that does not merge.
  bool merges = false;
  std::string merge_key;  // Empty for a list of scalars.

  // How an apply treats a list, a map or a struct: it replaces an atomic one. Items of any other
  // list are told apart by their key fields, or by their value if there are none.
  bool atomic = false;
  std::vector<std::string> key_fields;

  // From a CRD.
  bool keeps_unknown_fields = false;
  bool drops_null_entries = false;  // Of a map. A built-in one turns them into zeros.
  bool nullable = false;
  Value allowed_values;  // A list, or null for any.

  const Field* FindField(std::string_view field_name) const;
  // The type of a struct's field or a map's entry.
  const Type* MemberType(std::string_view key) const;
};

}  // namespace kstage::schema
