#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"
#include "value/value.h"

namespace kstage {

// Reads an entry of `status.conditions`. An absent one is neither true nor false.
class ConditionView {
 public:
  explicit ConditionView(const Value& condition) : condition_(condition) {}
  // The entry of a list that has this type.
  static ConditionView In(const Value& conditions, std::string_view type);

  bool exists() const { return !condition_.is_null(); }
  bool is_true() const { return status() == "True"; }
  bool is_false() const { return status() == "False"; }

  std::string_view type() const { return condition_["type"].str(); }
  std::string_view status() const { return condition_["status"].str(); }
  std::string_view reason() const { return condition_["reason"].str(); }
  std::string_view message() const { return condition_["message"].str(); }
  // `lastTransitionTime` as it is written, and as a time.
  const Value& transition() const { return condition_["lastTransitionTime"]; }
  std::optional<Time> since() const { return ParseTime(transition().str()); }
  std::optional<Time> updated() const { return ParseTime(condition_["lastUpdateTime"].str()); }

  const Value& value() const { return condition_; }

 private:
  const Value& condition_;
};

// A condition to write. A null field is left out.
struct Condition {
  // With this `lastTransitionTime`.
  Value Since(const Value& transition) const;
  Value Since(Time transition) const { return Since(Value(FormatTime(transition))); }
  // As the successor of `old`: the transition is `now`, unless the status stays the same.
  Value After(ConditionView old, Time now) const;

  Value type;
  Value status;  // A boolean, or the word itself.
  Value reason;
  Value message;
};

// The list with `condition` in place of the one of its type, or else at the end.
Value WithCondition(const Value& conditions, const Value& condition);
Value WithoutCondition(const Value& conditions, std::string_view type);

}  // namespace kstage
