#include "schema/crd_types.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "schema/builtin_table.h"

namespace kstage::schema {
namespace {

using Kind = Type::Kind;

// Times and quantities stay plain text, as the server does not rewrite them in a custom resource.
Kind KindOf(const Value& schema) {
  const std::string_view type = schema["type"].str();
  if (schema["x-kubernetes-int-or-string"].boolean()) return Kind::kIntOrString;
  if (type == "object") return schema.has("additionalProperties") ? Kind::kMap : Kind::kStruct;
  if (type == "array") return Kind::kList;
  if (type == "string") return Kind::kString;
  if (type == "integer") return Kind::kInt;
  if (type == "number") return Kind::kNumber;
  if (type == "boolean") return Kind::kBool;
  return Kind::kAny;
}

}  // namespace

CrdTypes::CrdTypes(Value schema) : schema_(std::move(schema)) {
  Type* root = Convert(schema_.With("type", "object").Without("additionalProperties"));
  root->keeps_unknown_fields |= schema_.is_null();
  AddResourceFields(*root);
  root_ = root;
}

Type* CrdTypes::Convert(const Value& schema) {
  Type& type = types_.emplace_back();
  type.kind = KindOf(schema);
  type.nullable = schema["nullable"].boolean() || !schema.is_object();
  type.allowed_values = schema["enum"];
  if (type.kind == Kind::kList) {
    const std::string_view list_type = schema["x-kubernetes-list-type"].str();
    type.element = Convert(schema["items"]);
    type.atomic = list_type != "map" && list_type != "set";
    for (const Value& key : schema["x-kubernetes-list-map-keys"].items()) {
      type.key_fields.emplace_back(key.str());
    }
  } else if (type.kind == Kind::kMap || type.kind == Kind::kStruct) {
    ConvertObject(schema, type);
  }
  return &type;
}

void CrdTypes::ConvertObject(const Value& schema, Type& type) {
  type.atomic = schema["x-kubernetes-map-type"].str() == "atomic";
  if (type.kind == Kind::kMap) {
    type.element = Convert(schema["additionalProperties"]);
    type.drops_null_entries = !type.element->nullable;
    return;
  }
  type.keeps_unknown_fields = schema["x-kubernetes-preserve-unknown-fields"].boolean();
  for (const auto& [name, property] : schema["properties"].members()) {
    type.fields.push_back(
        {.name = name,
         .type = Convert(property),
         .presence = Field::Presence::kOptional,
         .default_value = property["default"],
         .required = std::ranges::contains(schema["required"].items(), Value(name))});
  }
  if (schema["x-kubernetes-embedded-resource"].boolean()) AddResourceFields(type);
}

void CrdTypes::AddResourceFields(Type& type) {
  const Type* text = &types_.emplace_back(Type{.kind = Kind::kString});
  for (const std::string_view name : {"apiVersion", "kind", "metadata"}) {
    std::erase_if(type.fields, [&](const Field& field) { return field.name.str() == name; });
    type.fields.push_back({.name = name,
                           .type = name == "metadata" ? BuiltinTable::Get().object_meta() : text,
                           .presence = Field::Presence::kOptional});
  }
  std::ranges::sort(type.fields, {}, [](const Field& field) { return field.name.str(); });
}

}  // namespace kstage::schema
