#pragma once

#include <memory>

#include "validation/field.h"

namespace kstage::validation {

// Checks objects against the schemas of CRDs. It remembers the patterns and rules that it compiles.
class SchemaChecker {
 public:
  SchemaChecker();
  ~SchemaChecker();

  // The faults of a custom resource that is pruned and has its defaults. `before` is null for a new
  // one. A value that is the same as before passes, even if the schema has since become stricter.
  FieldErrors Check(const Value& schema, const Value& before, const Value& after);
  // Of one value and the part of a schema that is for it.
  void CheckValue(const Field& at, const Value& schema);

 private:
  class Walk;
  struct Compiled;

  std::unique_ptr<Compiled> compiled_;
};

}  // namespace kstage::validation
