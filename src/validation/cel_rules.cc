#include "validation/cel_rules.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>

#include "lang/cel/timestamp.h"
#include "schema/crd_types.h"
#include "value/json.h"

namespace kstage::validation {
namespace {

using cel::Datum;

constexpr size_t kOldSelf = 1;

// How a rule spells the name of a property.
std::string Escaped(std::string_view name) {
  constexpr auto kReserved = std::to_array<std::string_view>(
      {"true",     "false",   "null",      "in",       "as",  "break",  "const",
       "continue", "else",    "for",       "function", "if",  "import", "let",
       "loop",     "package", "namespace", "return",   "var", "void",   "while"});
  if (std::ranges::contains(kReserved, name)) return fmt::format("__{}__", name);
  return absl::StrReplaceAll(
      name, {{"__", "__underscores__"}, {".", "__dot__"}, {"-", "__dash__"}, {"/", "__slash__"}});
}

// A reserved word may also be written as it is.
std::vector<std::string> SpellingsOf(std::string_view name) {
  std::vector<std::string> spellings{Escaped(name)};
  if (spellings[0] == fmt::format("__{}__", name)) spellings.emplace_back(name);
  return spellings;
}

// Of a resource's metadata, a rule sees only the names.
Value WithResourceFields(const Value& schema) {
  const Value text = Value::Object({{"type", "string"}});
  const Value names = Value::Object({{"name", text}, {"generateName", text}});
  return schema.WithPath({"properties", "apiVersion"}, text)
      .WithPath({"properties", "kind"}, text)
      .WithPath({"properties", "metadata"},
                Value::Object({{"type", "object"}, {"properties", names}}));
}

// The shape of the schema, with names as rules spell them.
Value ShapeOf(const Value& schema) {
  if (!schema.is_object()) return schema;
  const Value whole =
      schema["x-kubernetes-embedded-resource"].boolean() ? WithResourceFields(schema) : schema;
  Value shape = Value::Object({{"type", whole["type"]}});
  for (const char* key : {"items", "additionalProperties"}) {
    if (whole.has(key)) shape = shape.With(key, ShapeOf(whole[key]));
  }
  for (const auto& [name, property] : whole["properties"].members()) {
    for (const std::string& spelling : SpellingsOf(name))
      shape = shape.WithPath({"properties", spelling}, ShapeOf(property));
  }
  return shape;
}

Datum TextAs(const Value& text, std::string_view format) {
  if (format == "duration") {
    if (const auto duration = ParseDuration(text.str())) return Datum::Of(*duration);
  } else if (format == "date-time" || format == "date") {
    const auto time =
        cel::ParseTimestamp(std::string(text.str()) + (format == "date" ? "T00:00:00Z" : ""));
    if (time) return Datum::Of(*time);
  } else if (std::string bytes; format == "byte" && absl::Base64Unescape(text.str(), &bytes)) {
    return Datum::Bytes(bytes);
  }
  return Datum::Borrow(text);
}

// Sets and maps are equal in any order, so such a list takes that of its counterpart if it can.
Datum ToDatum(const Value& value, const Value& schema, const Value& counterpart) {
  if (!schema.is_object()) return Datum::Borrow(value);
  if (value.is_string()) return TextAs(value, schema["format"].str());
  if (value.is_int() && schema["type"].str() == "number") return Datum::Double(value.number());
  if (value.is_array()) {
    const std::string_view kind = schema["x-kubernetes-list-type"].str();
    const bool same = (kind == "set" || kind == "map") &&
                      std::ranges::is_permutation(value.items(), counterpart.items());
    std::vector<Datum> items;
    for (const Value& item : (same ? counterpart : value).items())
      items.push_back(ToDatum(item, schema["items"], counterpart.at(items.size())));
    return Datum::List(std::move(items));
  }
  if (!value.is_object()) return Datum::Borrow(value);
  std::vector<Datum::Entry> entries;
  for (const auto& [key, member] : value.members()) {
    const Value& property = schema["properties"][key];
    const Datum datum = ToDatum(
        member, property.is_null() ? schema["additionalProperties"] : property, counterpart[key]);
    if (property.is_null()) {
      entries.emplace_back(Datum::String(key), datum);
    } else if (!member.is_null()) {
      for (const std::string& name : SpellingsOf(key))
        entries.emplace_back(Datum::String(name), datum);
    }
  }
  return Datum::Map(std::move(entries));
}

class SelfAndOld final : public cel::Activation {
 public:
  SelfAndOld(const Value& schema, const Value& after, const Value& before)
      : schema_(schema), after_(after), before_(before) {}

  Result<Datum> Get(size_t slot) override {
    std::optional<Datum>& datum = data_.at(slot);
    if (!datum)
      datum = slot == kOldSelf ? ToDatum(before_, schema_, after_) : ToDatum(after_, schema_, {});
    if (slot != kOldSelf || !optional_old) return *datum;
    return before_.is_null() ? Datum::None() : Datum::Some(*datum);
  }
  Time Now() override { return {}; }
  double RandomFraction() override { return 0; }

  bool optional_old = false;

 private:
  const Value& schema_;
  const Value& after_;
  const Value& before_;
  std::array<std::optional<Datum>, 2> data_;
};

// `path` is as in ".spec['a.b']".
Field Below(const Field& at, std::string_view path) {
  if (path.empty()) return at;
  if (path.starts_with("['")) {
    const size_t end = std::min(path.find("']"), path.size());
    return Below(at.Entry(path.substr(2, end - 2)), path.substr(std::min(end + 2, path.size())));
  }
  const size_t end = std::min(path.find_first_of(".[", 1), path.size());
  return Below(at[path.substr(1, end - 1)], path.substr(end));
}

}  // namespace

CelRules::CelRules(const Field& schema, bool is_resource, bool has_past)
    : schema_(is_resource ? WithResourceFields(schema.value()) : schema.value()) {
  const schema::CrdTypes types(Value().WithPath({"properties", "self"}, ShapeOf(schema_)));
  const schema::Type* type = types.root()->MemberType("self");
  for (const Field& rule : schema["x-kubernetes-validations"].items()) {
    const bool optional = rule["optionalOldSelf"].value().boolean();
    const auto compile = [&](const Field& source) -> std::optional<cel::Program> {
      // The types find misspelt fields. What runs has none, as an absent field must be an error.
      Result<cel::Program> program = cel::Program::Compile(
          source.str(), {.variables = {{"self", type}, {"oldSelf", optional ? nullptr : type}}});
      if (program)
        program = cel::Program::Compile(source.str(), {.variables = {{"self"}, {"oldSelf"}}});
      if (program) return *std::move(program);
      source.Invalid("compilation failed: " + program.error().message);
      return std::nullopt;
    };
    const std::optional<cel::Program> test = compile(rule["rule"]);
    if (test && test->Reads(kOldSelf) && !has_past)
      rule["rule"].Invalid("oldSelf cannot be used inside a list whose items have no keys");
    if ((!test || !test->Reads(kOldSelf)) && rule["optionalOldSelf"].is_set())
      rule["optionalOldSelf"].Invalid("is only for a rule that uses oldSelf");
    const Field message = rule["messageExpression"];
    if (test)
      rules_.push_back(
          {rule.value(), *test, message.is_filled() ? compile(message) : std::nullopt});
  }
}

void CelRules::Check(const Field& at, const Value& before) const {
  SelfAndOld variables(schema_, at.value(), before);
  for (const Rule& rule : rules_) {
    variables.optional_old = rule.source["optionalOldSelf"].boolean();
    // What was stored before a rule came passes for as long as it stays the same.
    if (rule.test.Reads(kOldSelf) ? before.is_null() && !variables.optional_old
                                  : before == at.value())
      continue;
    const Result<bool> holds = rule.test.Test(variables);
    if (!holds) {
      at.Holding(schema_["type"])
          .Invalid(fmt::format("{} evaluating rule: {}", holds.error().message,
                               rule.source["rule"].str()));
    } else if (!*holds) {
      Report(rule, Below(at, rule.source["fieldPath"].str()), variables);
    }
  }
}

void CelRules::Report(const Rule& rule, const Field& at, cel::Activation& variables) const {
  std::string message(rule.message ? rule.message->Evaluate(variables).value_or(Datum()).str()
                                   : "");
  if (message.empty()) message = absl::StripAsciiWhitespace(rule.source["message"].str());
  if (message.empty())
    message = fmt::format("failed rule: {}", absl::StripAsciiWhitespace(rule.source["rule"].str()));
  const std::string_view reason = rule.source["reason"].str();
  if (reason == "FieldValueForbidden") return at.Forbidden(message);
  if (reason == "FieldValueRequired") return at.Required(message);
  if (reason == "FieldValueDuplicate") return at.Duplicate();
  at.Holding(schema_["type"]).Invalid(message);
}

}  // namespace kstage::validation
