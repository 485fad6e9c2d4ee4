#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "value/value.h"

namespace kstage {

// Requirements on a map of strings, all of which must hold. With none, it selects everything.
class LabelSelector {
 public:
  enum class Operator { kIn, kNotIn, kExists, kDoesNotExist, kGreaterThan, kLessThan };
  struct Requirement {
    std::string key;
    Operator op = Operator::kIn;
    std::vector<std::string> values;

    bool Matches(const Value& labels) const;
  };

  // The syntax of `kubectl -l`: "a=b,c!=d,e in (f,g),!h".
  static Result<LabelSelector> Parse(std::string_view text);
  // An object with `matchLabels` and `matchExpressions`, or a plain label map as in a Service.
  // Anything else, null included, is an error.
  static Result<LabelSelector> FromValue(const Value& selector);

  // `labels` may be null.
  bool Matches(const Value& labels) const;

  const std::vector<Requirement>& requirements() const { return requirements_; }
  bool empty() const { return requirements_.empty(); }
  std::string ToString() const;

 private:
  std::vector<Requirement> requirements_;
};

}  // namespace kstage
