#include "results/merge_patch.h"

#include <absl/container/inlined_vector.h>

namespace kstage::results {

Value MergePatchBetween(const Value& before, const Value& after, bool& exact) {
  absl::InlinedVector<Value::Member, 16> members;
  for (const Value& key : before.keys()) {
    if (after.FindKey(key) == nullptr) members.emplace_back(key.str(), Value());
  }
  for (const auto& [key, value] : after.members()) {
    const Value* old = before.Find(key);
    if (old != nullptr && *old == value) continue;
    if (value.is_null()) exact = false;
    members.emplace_back(key,
                         value.is_object() ? MergePatchBetween(before[key], value, exact) : value);
  }
  return Value::Object(members);
}

}  // namespace kstage::results
