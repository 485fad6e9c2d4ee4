#include "kube/condition.h"

#include <algorithm>
#include <vector>

namespace kstage {
namespace {

Value StatusWord(const Value& status) {
  if (!status.is_bool()) return status;
  return status.boolean() ? "True" : "False";
}

}  // namespace

ConditionView ConditionView::In(const Value& conditions, std::string_view type) {
  for (const Value& condition : conditions.items()) {
    if (ConditionView(condition).type() == type) return ConditionView(condition);
  }
  return ConditionView(Value::Null());
}

Value Condition::Since(const Value& transition) const {
  std::vector<Value::Member> fields{{"type", type},
                                    {"status", StatusWord(status)},
                                    {"reason", reason},
                                    {"message", message},
                                    {"lastTransitionTime", transition}};
  std::erase_if(fields, [](const Value::Member& field) { return field.second.is_null(); });
  return Value::Object(fields);
}

Value Condition::After(ConditionView old, Time now) const {
  return old.status() == StatusWord(status).str() ? Since(old.transition()) : Since(now);
}

Value WithCondition(const Value& conditions, const Value& condition) {
  const ConditionView old = ConditionView::In(conditions, ConditionView(condition).type());
  if (!old.exists()) return conditions.Appended(condition);
  std::vector<Value> list(std::from_range, conditions.items());
  std::ranges::replace(list, old.value(), condition);
  return Value::Array(list);
}

Value WithoutCondition(const Value& conditions, std::string_view type) {
  std::vector<Value> list(std::from_range, conditions.items());
  std::erase_if(list,
                [&](const Value& condition) { return ConditionView(condition).type() == type; });
  return Value::Array(list);
}

}  // namespace kstage
