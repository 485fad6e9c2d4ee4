#include "runtime/subset.h"

#include <absl/strings/str_split.h>

#include "kube/object.h"

namespace kstage {

bool Subset::Contains(const Value& object) const {
  if (!label.empty() && !ObjectView(object).labels().has(label)) return false;
  if (field.empty()) return true;
  const Value* part = &object;
  for (const std::string_view key : absl::StrSplit(field, '.')) part = &(*part)[key];
  return part->str() == value;
}

}  // namespace kstage
