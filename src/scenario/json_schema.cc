#include "scenario/json_schema.h"

#include <algorithm>

namespace kstage {
namespace {

// A form takes null for a field that is left out.
Value OrNull(const Value& schema) {
  const Value& type = schema["type"];
  if (type.is_null()) return schema;
  const Value result =
      schema.With("type", (type.is_array() ? type : Value::Array({type})).Appended("null"));
  return schema.has("enum") ? result.With("enum", schema["enum"].Appended({})) : result;
}

Value Translated(const Value& form) {
  Value schema =
      form.Without("x-kubernetes-preserve-unknown-fields").Without("x-kubernetes-int-or-string");
  if (form["x-kubernetes-int-or-string"].boolean()) {
    schema = schema.With("type", Value::Array({"number", "string"}));
  }
  if (form.has("items")) schema = schema.With("items", Translated(form["items"]));
  if (const Value* others = form.Find("additionalProperties")) {
    schema = schema.With("additionalProperties", OrNull(Translated(*others)));
  } else if (form.has("properties")) {
    schema = schema.With("additionalProperties", false);
  }
  for (const auto& [name, field] : form["properties"].members()) {
    const bool required = std::ranges::contains(form["required"].items(), Value(name));
    schema = schema.WithPath({"properties", name},
                             required ? Translated(field) : OrNull(Translated(field)));
  }
  return schema;
}

}  // namespace

Value JsonSchema(const Form& form, const KindRef& kind) {
  return Translated(form.schema())
      .With("$schema", "http://json-schema.org/draft-07/schema#")
      .With("title", kind.kind)
      .WithPath({"properties", "apiVersion"},
                Value::Object({{"enum", Value::Array({kind.api_version})}}))
      .WithPath({"properties", "kind"}, Value::Object({{"enum", Value::Array({kind.kind})}}));
}

}  // namespace kstage
