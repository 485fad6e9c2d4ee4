#include "schema/type.h"

#include <algorithm>

namespace kstage::schema {

const Field* Type::FindField(std::string_view field_name) const {
  const auto found = std::ranges::lower_bound(fields, field_name, {},
                                              [](const Field& field) { return field.name.str(); });
  return found != fields.end() && found->name.str() == field_name ? &*found : nullptr;
}

const Type* Type::MemberType(std::string_view key) const {
  if (kind == Kind::kMap) return element;
  const Field* field = FindField(key);
  return field != nullptr ? field->type : nullptr;
}

}  // namespace kstage::schema
