#include "patch/patch.h"

#include <absl/container/inlined_vector.h>

#include <utility>

#include "patch/apply_merge.h"
#include "patch/json_patch.h"
#include "patch/strategic_merge.h"

namespace kstage {
namespace {

// RFC 7386.
Value MergePatch(const Value& target, const Value& patch) {
  if (!patch.is_object()) return patch;
  absl::InlinedVector<Value::Member, 24> members;
  for (const auto& [key, value] : target.members()) {
    if (!patch.has(key)) members.emplace_back(key, value);
  }
  for (const auto& [key, value] : patch.members()) {
    if (!value.is_null()) members.emplace_back(key, MergePatch(target[key], value));
  }
  return Value::Object(members);
}

}  // namespace

Result<Value> ApplyPatch(PatchType patch_type, const Value& object, const Value& patch,
                         const schema::Type* type) {
  if (patch_type == PatchType::kJson) return JsonPatch(object, patch);
  if (!patch.is_object()) return Fail("the patch must be an object, not {}", patch.type_name());
  if (patch_type == PatchType::kStrategic) return StrategicMerge(object, patch, type);
  if (patch_type == PatchType::kApply) return ApplyMerge(object, patch, type);
  return MergePatch(object, patch);
}

}  // namespace kstage
