#pragma once

#include "base/result.h"
#include "patch/patch_type.h"
#include "schema/type.h"
#include "value/value.h"

namespace kstage {

// The patched object, not yet normalised. Without a type, strategic merge and apply replace every
// list. PatchType::kApply gives the merge alone; patch/field_ownership.h adds the removal of
// fields.
Result<Value> ApplyPatch(PatchType patch_type, const Value& object, const Value& patch,
                         const schema::Type* type);

}  // namespace kstage
