#pragma once

#include <vector>

#include "schema/type.h"

// How the built-in structs lie in protobuf. It comes from field_numbers.txt, whose lines are:
//   message NAME
//    NUMBER FIELD [bytes|MESSAGE]
// For a list or a map, the last word is about its items.

namespace kstage::schema {

struct Message;

struct MessageField {
  enum class Form {
    kScalar,  // As its type says. Times and quantities count as scalars.
    kBytes,   // Base64 in JSON.
    kMessage,
    kInline,  // A message whose fields JSON puts in the object that holds it.
    kJson,    // JSON text in field 1.
    kStrings,
    // A CRD's schema, or else a list of them, a boolean, or a list of names.
    kSchemaOrList,
    kSchemaOrBool,
    kSchemaOrNames,
  };

  int number = 0;
  Form form = Form::kScalar;
  const Field* field = nullptr;  // Null for kInline.
  const Message* message = nullptr;
};

struct Message {
  std::vector<MessageField> fields;  // By number.
};

// Null unless the type is a built-in struct. The table is read on first use.
const Message* MessageOf(const Type* type);

}  // namespace kstage::schema
