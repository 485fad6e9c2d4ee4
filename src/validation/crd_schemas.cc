#include "validation/crd_schemas.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "lang/text/regex.h"
#include "validation/cel_rules.h"
#include "validation/custom_resources.h"

namespace kstage::validation {
namespace {

constexpr std::string_view kEmbedded = "x-kubernetes-embedded-resource";
constexpr std::string_view kIntOrString = "x-kubernetes-int-or-string";
constexpr std::string_view kKeepsUnknown = "x-kubernetes-preserve-unknown-fields";
constexpr std::string_view kListType = "x-kubernetes-list-type";
constexpr std::string_view kMapType = "x-kubernetes-map-type";
constexpr std::string_view kRules = "x-kubernetes-validations";

struct Place {
  bool root = false;
  // Whether a value here can be matched with what it was before an update.
  bool has_past = true;
};

// Calls `visit` for a schema and for those of all its fields and items.
void ForEachSchema(const Field& schema, Place place, void (*visit)(const Field&, Place)) {
  if (!schema.value().is_object()) return;
  visit(schema, place);
  const Field properties = schema["properties"];
  for (const Value& name : properties.value().keys())
    ForEachSchema(properties.Entry(name.str()), {false, place.has_past}, visit);
  ForEachSchema(schema["items"], {false, place.has_past && schema[kListType].str() == "map"},
                visit);
  ForEachSchema(schema["additionalProperties"], {false, place.has_past}, visit);
}

// The schemas in its anyOf, allOf, oneOf and not.
std::vector<Field> ConditionsOf(const Field& schema) {
  std::vector<Field> conditions;
  for (const char* key : {"anyOf", "allOf", "oneOf"}) {
    if (!schema.value().has(key)) continue;
    for (const Field& condition : schema[key].items()) conditions.push_back(condition);
  }
  if (schema.value().has("not")) conditions.push_back(schema["not"]);
  return conditions;
}

void NeedsType(const Field& schema, std::string_view type, std::string_view keyword) {
  if (schema["type"].Needed() && schema["type"].str() != type)
    schema["type"].Invalid(fmt::format("must be {} beside {}", type, keyword));
}

void CheckListKeys(const Field& schema) {
  const Field keys = schema["x-kubernetes-list-map-keys"];
  const Field item = schema["items"];
  keys.Needed();
  if (!item.is_set()) return item.Required();
  if (item["type"].str() != "object")
    return item["type"].Invalid("must be object in a list of type map");
  std::vector<Value> seen;
  for (const Value& key : keys.value().items()) {
    if (std::ranges::contains(seen, key)) keys.Invalid("must not contain duplicate entries");
    seen.push_back(key);
    const Field property = item["properties"].Entry(key.str());
    if (!property.is_set()) {
      keys.Invalid("entries must all be names of item properties");
      continue;
    }
    if (!property["default"].is_set() &&
        !std::ranges::contains(item["required"].value().items(), key))
      property["default"].Required("a key of a list must have a default or be required");
    if (property["type"].IsAmong({"array", "object"}))
      property["type"].Invalid("a key of a list must be a scalar");
    property["nullable"].NotAllowed("a key of a list cannot be null");
  }
}

void CheckListType(const Field& schema) {
  const Field kind = schema[kListType];
  if (kind.str() != "map" && schema.value().has("x-kubernetes-list-map-keys")) {
    if (!kind.is_set()) kind.Required("must be map if there are map keys");
    if (kind.is_set()) kind.Invalid("must be map if there are map keys");
  }
  if (!kind.is_set()) return;
  kind.IsOneOf({"atomic", "set", "map"});
  NeedsType(schema, "array", kListType);
  const Field item = schema["items"];
  if (kind.IsAmong({"set", "map"}))
    item["nullable"].NotAllowed("only an atomic list can hold null");
  if (kind.str() == "map") CheckListKeys(schema);
  if (kind.str() != "set" || schema["type"].str() != "array") return;
  if (item["type"].str() == "object" && item[kMapType].str() != "atomic")
    item[kMapType].Invalid("an item of a set must be atomic");
  if (item["type"].str() == "array" && !item[kListType].IsAmong({"", "atomic"}))
    item[kListType].Invalid("an item of a set must be atomic");
}

void CheckRuleFields(const Field& rule, const Value& schema) {
  const auto trimmed = [&](const char* key) {
    return absl::StripAsciiWhitespace(rule.value()[key].str());
  };
  const auto has_lines = [&](const char* key) {
    return trimmed(key).find_first_of("\r\n") != std::string_view::npos;
  };
  const Field message = rule["message"];
  if (trimmed("rule").empty()) {
    rule["rule"].Required();
  } else if (message.is_set() && (trimmed("message").empty() || has_lines("message"))) {
    message.Invalid("must be one line of text");
  } else if (!message.is_set() && has_lines("rule")) {
    message.Required("a rule of several lines needs it");
  }
  if (rule["messageExpression"].is_set() && trimmed("messageExpression").empty())
    rule["messageExpression"].Required();
  rule["reason"].IfSetIsOneOf(
      {"FieldValueDuplicate", "FieldValueForbidden", "FieldValueInvalid", "FieldValueRequired"});
  if (const Field path = rule["fieldPath"]; path.is_set() && SchemaAt(schema, path.str()).is_null())
    path.Invalid("must be a valid path");
}

// A schema with one of these has no structure that could be checked.
constexpr std::string_view kUnsupported[] = {
    "id", "$ref", "additionalItems", "patternProperties", "definitions", "dependencies"};

bool HasUnsupported(const Value& schema) {
  const auto has = [&](std::string_view key) { return schema.has(key); };
  return std::ranges::any_of(kUnsupported, has) || has("$schema") || schema["items"].is_array() ||
         std::ranges::any_of(schema["properties"].values(), HasUnsupported) ||
         (has("items") && HasUnsupported(schema["items"])) ||
         (has("additionalProperties") && HasUnsupported(schema["additionalProperties"]));
}

void CheckKeywords(const Field& schema, Place place) {
  const Value& given = schema.value();
  schema["type"].MayBeOneOf({"array", "boolean", "integer", "number", "object", "string"});
  if (given["type"] == "null") schema["type"].Forbidden("use nullable");
  for (const std::string_view key : kUnsupported) {
    if (given.has(key)) schema[key].Forbidden("is not supported");
  }
  if (given["uniqueItems"].boolean()) schema["uniqueItems"].Forbidden("use x-kubernetes-list-type");
  if (given["items"].is_array()) schema["items"].Forbidden("must be a schema, and not a list");
  if (given.has("properties") && given.has("additionalProperties") &&
      given["additionalProperties"] != true)
    schema["additionalProperties"].Forbidden(
        "additionalProperties and properties are mutual exclusive");
  if (given[kKeepsUnknown] == false) schema[kKeepsUnknown].Invalid("must be true or undefined");
  if (given.has(kMapType)) {
    schema[kMapType].IsOneOf({"atomic", "granular"});
    NeedsType(schema, "object", kMapType);
  }
  CheckListType(schema);
  for (const Field& rule : schema[kRules].items()) CheckRuleFields(rule, given);
  for (const Field& condition : ConditionsOf(schema))
    ForEachSchema(condition, {false, place.has_past}, CheckKeywords);
}

void CheckPattern(const Field& pattern) {
  if (pattern.is_set() && !lang::Regex::Compile(pattern.str()))
    pattern.Invalid("must be a valid regular expression");
}

void CheckCondition(const Field& schema, Place place);

// The one choice of types that is allowed spells out x-kubernetes-int-or-string.
void CheckConditionsOf(const Field& schema) {
  const auto typed = [](const char* type) { return Value::Object({{"type", type}}); };
  const bool spells_out =
      schema.value().has("anyOf") &&
      schema.value()["anyOf"] == Value::Array({typed("integer"), typed("string")});
  for (const Field& condition :
       ConditionsOf(spells_out ? schema.Holding(schema.value().Without("anyOf")) : schema))
    ForEachSchema(condition, {}, CheckCondition);
}

// A condition may limit values, but not say what a field is.
void CheckCondition(const Field& schema, Place /*place*/) {
  for (const auto& [key, value] : schema.value().members()) {
    if ((key.starts_with("x-kubernetes-") && value != false) ||
        schema.Holding(key).IsAmong(
            {"type", "additionalProperties", "default", "title", "description", "nullable"})) {
      schema[key].Forbidden("must be empty to be structural");
    }
  }
  schema["properties"].Entry("metadata").NotAllowed("cannot be limited in a condition");
  CheckPattern(schema["pattern"]);
  CheckConditionsOf(schema);
}

// What a condition at the root speaks of must be declared outside it too.
void CheckDeclared(const Field& schema, const Field& condition) {
  if (!schema.is_set()) return schema.Required(fmt::format("{} names it", condition.path()));
  for (const Field& inner : ConditionsOf(condition)) CheckDeclared(schema, inner);
  if (condition["items"].is_set()) CheckDeclared(schema["items"], condition["items"]);
  for (const Value& name : condition.value()["properties"].keys())
    CheckDeclared(schema["properties"].Entry(name.str()),
                  condition["properties"].Entry(name.str()));
}

void CheckResourceSchema(const Field& schema, bool root) {
  const Field properties = schema["properties"];
  schema["additionalProperties"].NotAllowed("a resource is not a map");
  for (const auto& [name, type] :
       {std::pair("apiVersion", "string"), {"kind", "string"}, {"metadata", "object"}}) {
    if (const Field own = properties.Entry(name); own.is_set() && own["type"].str() != type)
      own["type"].Invalid(fmt::format("must be {}", type));
  }
  if (!root) return;
  const Value& metadata = properties.value()["metadata"];
  if (!metadata["properties"].Without("name").Without("generateName").empty() ||
      !metadata.Without("properties").Without("type").Without("default").empty()) {
    properties.Entry("metadata")
        .Forbidden("must not specify anything other than name and generateName");
  }
  for (const Field& condition : ConditionsOf(schema)) CheckDeclared(schema, condition);
}

void CheckStructure(const Field& schema, Place place) {
  const Value& given = schema.value();
  const Field type = schema["type"];
  const bool embedded = given[kEmbedded].boolean();
  if (embedded) {
    NeedsType(schema, "object", kEmbedded);
    if (!given[kKeepsUnknown].boolean()) schema["properties"].Needed();
  } else if (!given[kIntOrString].boolean() && !given[kKeepsUnknown].boolean()) {
    type.Needed();
  }
  for (const std::string_view other : {kKeepsUnknown, kEmbedded}) {
    if (given[kIntOrString].boolean() && given[other].boolean())
      schema[other].Invalid(fmt::format("must be false beside {}", kIntOrString));
  }
  if (place.root && type.is_filled() && type.str() != "object")
    type.Invalid("must be object at the root");
  if (type.str() == "array" && !given.has("items")) schema["items"].Required();
  CheckPattern(schema["pattern"]);
  if (place.root || embedded) CheckResourceSchema(schema, place.root);
  CheckConditionsOf(schema);
}

bool HasUnknownFields(const Value& value, const Value& schema) {
  const auto in_item = [&](const Value& item) {
    return schema.has("items") && HasUnknownFields(item, schema["items"]);
  };
  const auto in_member = [&](const Value& key) {
    if (schema[kEmbedded].boolean() && (key == "apiVersion" || key == "kind" || key == "metadata"))
      return false;
    const Value& property = schema["properties"][key.str()];
    const Value& known = property.is_null() ? schema["additionalProperties"] : property;
    return known.is_null() ? !schema[kKeepsUnknown].boolean()
                           : HasUnknownFields(value[key.str()], known);
  };
  return std::ranges::any_of(value.items(), in_item) ||
         std::ranges::any_of(value.keys(), in_member);
}

void CheckDefault(const Field& schema, Place /*place*/) {
  const Field given = schema["default"];
  if (!given.is_set()) return;
  if (!schema.path().ends_with("[metadata]") && HasUnknownFields(given.value(), schema.value()))
    given.Invalid("must not have unknown fields");
  SchemaChecker().CheckValue(given, schema.value());
}

void CheckRulesCompile(const Field& schema, Place place) {
  if (schema.value().has(kRules))
    std::ignore = CelRules(schema, place.root || schema[kEmbedded].is_true(), place.has_past);
}

void CheckRoot(const Field& schema, bool has_status) {
  schema["nullable"].NotAllowed("cannot be true at the root");
  for (const char* name : {"apiVersion", "kind", "metadata"}) {
    ForEachSchema(schema["properties"].Entry(name), {}, [](const Field& inner, Place) {
      inner["default"].NotAllowed("the server sets this field");
    });
  }
  if (!has_status) return;
  if (schema["type"].is_set() && schema["type"].str() != "object")
    return schema["type"].Invalid("must be object at the root");
  for (const Value& key : schema.value().keys()) {
    if (!schema.Holding(key).IsAmong({"description",
                                      "example",
                                      "exclusiveMaximum",
                                      "exclusiveMinimum",
                                      "externalDocs",
                                      "format",
                                      "items",
                                      "maxItems",
                                      "maxLength",
                                      "maximum",
                                      "minItems",
                                      "minLength",
                                      "minimum",
                                      "multipleOf",
                                      "pattern",
                                      "properties",
                                      "required",
                                      "title",
                                      "type",
                                      "uniqueItems",
                                      kKeepsUnknown,
                                      kRules})) {
      return schema.Holding(key).Invalid("cannot be at the root if there is a status subresource");
    }
  }
}

}  // namespace

Value SchemaAt(const Value& schema, std::string_view path) {
  if (path.empty() || !schema.is_object()) return schema.is_object() ? schema : Value();
  const bool quoted = path.starts_with("['");
  const size_t end =
      quoted ? path.find("']", 2) : std::min(path.find_first_of(".[", 1), path.size());
  if (quoted ? end == std::string_view::npos : path[0] != '.') return {};
  const std::string_view name = quoted ? path.substr(2, end - 2) : path.substr(1, end - 1);
  return SchemaAt(
      schema.has("properties") ? schema["properties"][name] : schema["additionalProperties"],
      path.substr(quoted ? end + 2 : end));
}

void CheckCrdSchema(const Field& schema, bool has_status) {
  constexpr Place kRoot{.root = true};
  const size_t earlier = schema.faults();
  CheckRoot(schema, has_status);
  ForEachSchema(schema, kRoot, CheckKeywords);
  const size_t of_keywords = schema.faults();
  if (HasUnsupported(schema.value())) {
    if (of_keywords == earlier) schema.Holding({}).Invalid("$schema is not supported");
    return;
  }
  ForEachSchema(schema, kRoot, CheckStructure);
  if (schema.faults() == of_keywords) ForEachSchema(schema, kRoot, CheckDefault);
  if (schema.faults() == earlier) ForEachSchema(schema, kRoot, CheckRulesCompile);
}

}  // namespace kstage::validation
