#pragma once

#include <vector>

#include "lang/cel/program.h"
#include "validation/field.h"

namespace kstage::validation {

// The `x-kubernetes-validations` of one place in a CRD's schema.
class CelRules {
 public:
  // Reports the rules that do not compile, and leaves them out. `is_resource` is for the root, and
  // for an embedded resource. A place has no past inside a list whose items have no keys.
  CelRules(const Field& schema, bool is_resource, bool has_past = true);

  // `before` is null if the place is new, or cannot be told apart in its list.
  void Check(const Field& at, const Value& before) const;

 private:
  struct Rule {
    Value source;
    cel::Program test;
    std::optional<cel::Program> message;
  };

  void Report(const Rule& rule, const Field& at, cel::Activation& variables) const;

  Value schema_;
  std::vector<Rule> rules_;
};

}  // namespace kstage::validation
