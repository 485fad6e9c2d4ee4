#pragma once

#include <string_view>
#include <utility>

#include "value/document.h"
#include "value/value.h"

namespace kstage {

// The shape of one of our own kinds, as an OpenAPI schema. It is the one source of the checks on
// users' files and of the published CRDs and JSON Schemas.
//
// It knows `type`, `properties`, `additionalProperties`, `items`, `required`, `enum`, `minimum` and
// `x-kubernetes-int-or-string`. An object with `properties` has no other fields.
class Form {
 public:
  explicit Form(Value schema) : schema_(std::move(schema)) {}
  // `yaml` is our own text, and must be valid. The schema is its member `schema`; the others are
  // there to hold anchors.
  static Form FromYaml(std::string_view yaml);

  // What becomes of an unknown field that is no misspelling of a known one.
  enum class Strangers {
    kRefused,
    kIgnored,  // With a warning.
  };

  // Reports every departure. Returns whether all known fields have their types, so that the object
  // can be read further to find more errors.
  bool Check(const Cursor& object, Strangers strangers = Strangers::kRefused) const;

  const Value& schema() const { return schema_; }

 private:
  Value schema_;
};

}  // namespace kstage
