#include "schema/unknown_fields.h"

#include <fmt/format.h>

namespace kstage::schema {
namespace {

// OpenAPI gives these no type, as they may also be a list or a boolean.
const Type* TypeOfField(const Type& holder, const Field& field) {
  const bool nests = holder.name == "JSONSchemaProps" &&
                     (field.name.str() == "items" || field.name.str() == "additionalProperties");
  return nests ? &holder : field.type;
}

void Prefix(std::string_view step, size_t first, std::vector<std::string>& paths) {
  for (size_t i = first; i < paths.size(); ++i) {
    paths[i] = fmt::format("{}{}{}", step, paths[i].starts_with('[') ? "" : ".", paths[i]);
  }
}

}  // namespace

Value WithoutUnknownFields(const Value& object, const Type* type, const Value& previous,
                           std::vector<std::string>& paths) {
  if (type == nullptr || type->kind == Type::Kind::kAny || object.empty() || object == previous)
    return object;
  const size_t known = paths.size();
  if (type->kind == Type::Kind::kList) {
    std::vector<Value> items;
    for (size_t i = 0; i < object.items().size(); ++i) {
      const size_t first = paths.size();
      items.push_back(WithoutUnknownFields(object.at(i), type->element, previous.at(i), paths));
      if (paths.size() > first) Prefix(fmt::format("[{}]", i), first, paths);
    }
    return paths.size() > known ? Value::Array(items) : object;
  }
  if (type->kind != Type::Kind::kStruct && type->kind != Type::Kind::kMap) return object;
  std::vector<Value::Member> members;
  members.reserve(object.size());
  for (const auto& [key, value] : object.members()) {
    const Field* field = type->FindField(key);
    const bool lacks = type->kind == Type::Kind::kStruct && (field == nullptr || field->newer);
    if (lacks && !type->keeps_unknown_fields) {
      paths.emplace_back(key);
      continue;
    }
    const size_t first = paths.size();
    const Type* below = field != nullptr ? TypeOfField(*type, *field) : type->element;
    members.emplace_back(
        key, value.empty() ? value : WithoutUnknownFields(value, below, previous[key], paths));
    Prefix(key, first, paths);
  }
  return paths.size() > known ? Value::Object(members) : object;
}

}  // namespace kstage::schema
