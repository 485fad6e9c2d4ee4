#include "validation/custom_resources.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>

#include "base/unicode.h"
#include "lang/text/regex.h"
#include "validation/cel_rules.h"
#include "validation/metadata.h"
#include "validation/text_formats.h"
#include "value/json.h"

namespace kstage::validation {
namespace {

std::string_view JsonTypeOf(const Value& value) {
  return value.is_array() ? "array" : value.type_name();
}

bool FitsType(const Value& value, const Value& schema) {
  const bool whole =
      value.is_int() || (value.is_double() && std::trunc(value.number()) == value.number());
  if (schema["x-kubernetes-int-or-string"].boolean()) return whole || value.is_string();
  const std::string_view type = schema["type"].str();
  return type.empty() || type == JsonTypeOf(value) || (type == "number" && value.is_int()) ||
         (type == "integer" && whole);
}

// What tells an item of a list of type map from the others.
Value KeyOfItem(const Value& item, const Value& list_schema) {
  Value key = Value::Object();
  for (const Value& name : list_schema["x-kubernetes-list-map-keys"].items())
    key = key.With(name.str(), item[name.str()]);
  return key;
}

// Calls `visit` with each part of a value that has a schema, and with what that part was before.
void ForEachPart(const Field& at, const Value& schema, const Value& before, bool brackets,
                 const std::function<void(const Field&, const Value&, const Value&)>& visit) {
  for (const Value& key : at.value().keys()) {
    const std::string_view name = key.str();
    if (const Value& property = schema["properties"][name]; !property.is_null()) {
      visit(at[name], property, before[name]);
    } else if (schema["additionalProperties"].is_object()) {
      visit(brackets ? at.Entry(name) : at[name], schema["additionalProperties"], before[name]);
    }
  }
  if (!at.value().is_array() || !schema["items"].is_object()) return;
  absl::flat_hash_map<Value, Value> earlier;
  if (schema["x-kubernetes-list-type"].str() == "map") {
    for (const Value& item : before.items()) earlier[KeyOfItem(item, schema)] = item;
  }
  for (const Field& item : at.items())
    visit(item, schema["items"],
          earlier.empty() ? Value() : earlier[KeyOfItem(item.value(), schema)]);
}

void CheckBounds(const Field& at, const Value& schema) {
  const double number = at.value().number();
  for (const bool upper : {false, true}) {
    const Value& bound = schema[upper ? "maximum" : "minimum"];
    const bool open = schema[upper ? "exclusiveMaximum" : "exclusiveMinimum"].boolean();
    const double room = upper ? bound.number() - number : number - bound.number();
    if (bound.is_null() || room > 0 || (room == 0 && !open)) continue;
    at.Invalid(fmt::format("{} in body should be {} than {}{}", at.path(),
                           upper ? "less" : "greater", open ? "" : "or equal to ", ToJson(bound)));
  }
  if (const double step = schema["multipleOf"].number();
      step > 0 && std::abs(std::remainder(number / step, 1)) > 1e-9) {
    at.Invalid(fmt::format("{} in body should be a multiple of {}", at.path(), step));
  }
}

void CheckSize(const Field& at, const Value& schema) {
  const bool list = at.value().is_array();
  const auto size = std::ssize(at.value());
  if (const Value& most = schema[list ? "maxItems" : "maxProperties"];
      !most.is_null() && size > most.integer()) {
    at.TooMany(most.integer());
  }
  if (const int64_t least = schema[list ? "minItems" : "minProperties"].integer(); size < least) {
    at.Holding(size).Invalid(fmt::format("{} in body should have at least {} {}", at.path(), least,
                                         list ? "items" : "properties"));
  }
}

void CheckUnique(const Field& at, const Value& schema) {
  const std::string_view kind = schema["x-kubernetes-list-type"].str();
  if (kind != "set" && kind != "map") return;
  absl::flat_hash_set<Value> seen;
  for (const Field& item : at.items()) {
    const Value key = kind == "set" ? item.value() : KeyOfItem(item.value(), schema);
    if (!seen.insert(key).second) item.Holding(key).Duplicate();
  }
}

void CheckEmbedded(const Field& resource) {
  resource["apiVersion"].Needed();
  resource["kind"].Needed();
  CheckLabels(resource["metadata"]["labels"]);
  CheckAnnotations(resource["metadata"]["annotations"]);
}

}  // namespace

struct SchemaChecker::Compiled {
  absl::flat_hash_map<Value, Result<lang::Regex>> patterns;
  absl::flat_hash_map<Value, std::unique_ptr<CelRules>> rules;
  absl::flat_hash_map<Value, bool> has_rules;
};

class SchemaChecker::Walk {
 public:
  explicit Walk(Compiled& compiled) : compiled_(compiled) {}

  void Values(const Field& at, const Value& schema, const Value& before) {
    const Value& value = at.value();
    if (value.is_null() ? schema["nullable"].boolean() : value == before) return;
    if (!FitsType(value, schema)) {
      const std::string_view type = schema.has("type") ? schema["type"].str() : "integer,string";
      at.Holding(JsonTypeOf(value))
          .WrongType(fmt::format("{} in body must be of type {}: {:?}", at.path(), type,
                                 JsonTypeOf(value)));
    }
    if (const Value& allowed = schema["enum"];
        !allowed.empty() && !std::ranges::contains(allowed.items(), value)) {
      at.Unsupported(allowed.items());
    }
    if (value.is_string()) Text(at, schema);
    if (value.is_number()) CheckBounds(at, schema);
    if (value.is_array() || value.is_object()) CheckSize(at, schema);
    if (value.is_array()) CheckUnique(at, schema);
    for (const Value& name : schema["required"].items()) {
      if (value.is_object() && !value.has(name.str())) at[name.str()].Required();
    }
    if (value.is_object() && schema["x-kubernetes-embedded-resource"].boolean()) CheckEmbedded(at);
    Alternatives(at, schema);
    ForEachPart(at, schema, before, false, std::bind_front(&Walk::Values, this));
  }

  void Rules(const Field& at, const Value& schema, const Value& before) {
    if (!at.is_set() || !HasRules(schema)) return;
    if (schema.has("x-kubernetes-validations")) {
      std::unique_ptr<CelRules>& rules = compiled_.rules[schema];
      if (FieldErrors reported_with_the_crd; !rules) {
        rules = std::make_unique<CelRules>(
            Field(schema, "", reported_with_the_crd),
            at.path().empty() || schema["x-kubernetes-embedded-resource"].boolean());
      }
      rules->Check(at, before);
    }
    ForEachPart(at, schema, before, true, std::bind_front(&Walk::Rules, this));
  }

  bool HasRules(const Value& schema) {
    if (!schema.is_object()) return false;
    if (const auto known = compiled_.has_rules.find(schema); known != compiled_.has_rules.end())
      return known->second;
    const bool has =
        schema.has("x-kubernetes-validations") || HasRules(schema["items"]) ||
        HasRules(schema["additionalProperties"]) ||
        std::ranges::any_of(schema["properties"].values(), std::bind_front(&Walk::HasRules, this));
    return compiled_.has_rules[schema] = has;
  }

 private:
  void Text(const Field& at, const Value& schema) {
    const auto length = static_cast<int64_t>(CountCharacters(at.str()));
    const Value& pattern = schema["pattern"];
    if (schema.has("maxLength") && length > schema["maxLength"].integer()) {
      at.TooLong(schema["maxLength"].integer());
    } else if (const int64_t least = schema["minLength"].integer(); length < least) {
      at.Invalid(fmt::format("{} in body should be at least {} chars long", at.path(), least));
    } else if (!pattern.is_null()) {
      if (!compiled_.patterns.contains(pattern))
        compiled_.patterns.emplace(pattern, lang::Regex::Compile(pattern.str()));
      if (const auto& regex = compiled_.patterns.at(pattern); !regex || !regex->FoundIn(at.str()))
        at.Invalid(fmt::format("{} in body should match '{}'", at.path(), pattern.str()));
    }
    if (const std::string_view format = schema["format"].str(); !HasFormat(at.str(), format))
      at.WrongType(fmt::format("{} in body must be of type {}: {:?}", at.path(), format, at.str()));
  }

  bool Passes(const Field& at, const Value& schema) {
    FieldErrors errors;
    Values(Field(at.value(), at.path(), errors), schema, {});
    return errors.empty();
  }

  void Alternatives(const Field& at, const Value& schema) {
    const auto fail = [&](std::string_view demand) {
      at.Called("").Holding("").Invalid(fmt::format("{:?} must {}", at.path(), demand));
    };
    const auto passes = std::bind_front(&Walk::Passes, this, std::cref(at));
    for (const bool one : {false, true}) {
      const std::span<const Value> choices = schema[one ? "oneOf" : "anyOf"].items();
      const auto count = std::ranges::count_if(choices, passes);
      if (choices.empty() || count == 1 || (count > 1 && !one)) continue;
      fail(one ? "validate one and only one schema (oneOf)"
               : "validate at least one schema (anyOf)");
      if (count == 0) Values(at, choices[0], {});
    }
    if (!std::ranges::all_of(schema["allOf"].items(), passes)) {
      fail("validate all the schemas (allOf)");
      for (const Value& part : schema["allOf"].items()) Values(at, part, {});
    }
    if (schema.has("not") && passes(schema["not"])) fail("not validate the schema (not)");
  }

  Compiled& compiled_;
};

SchemaChecker::SchemaChecker() : compiled_(std::make_unique<Compiled>()) {}
SchemaChecker::~SchemaChecker() = default;

void SchemaChecker::CheckValue(const Field& at, const Value& schema) {
  const size_t earlier = at.faults();
  Walk walk(*compiled_);
  walk.Values(at, schema, {});
  if (at.faults() == earlier) walk.Rules(at, schema, {});
}

FieldErrors SchemaChecker::Check(const Value& schema, const Value& before, const Value& after) {
  // A test that edits its CRD in a loop would otherwise keep every version of it.
  if (compiled_->has_rules.size() > 200'000) *compiled_ = {};
  FieldErrors errors;
  const Field object(after, "", errors);
  CheckMetadata(object["metadata"], before["metadata"], kDnsSubdomain, false);
  Walk walk(*compiled_);
  walk.Values(object, schema, before);
  const auto blocks_rules = [](const FieldError& error) {
    return error.reason != "FieldValueInvalid" && error.reason != "FieldValueDuplicate" &&
           error.reason != "FieldValueForbidden";
  };
  if (std::ranges::none_of(errors, blocks_rules)) {
    walk.Rules(object, schema, before);
  } else if (walk.HasRules(schema)) {
    object.Holding({}).Invalid(
        "some validation rules were not checked because the object was invalid");
  }
  return errors;
}

}  // namespace kstage::validation
