#include "value/form.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "value/json.h"

namespace kstage {
namespace {

std::vector<std::string_view> Spellings(std::span<const Value> strings) {
  std::vector<std::string_view> words;
  for (const Value& string : strings) words.push_back(string.str());
  return words;
}

std::string Suggest(std::string_view word, std::span<const Value> choices, std::string_view intro) {
  const std::vector<std::string_view> words = Spellings(choices);
  if (const auto closest = ClosestWord(word, words)) {
    return fmt::format("did you mean \"{}\"?", *closest);
  }
  constexpr size_t kMostListed = 12;
  return words.size() > kMostListed ? "" : fmt::format("{} {}", intro, fmt::join(words, ", "));
}

// "values" for the field and for each of its items.
std::string FieldName(const Cursor& at) {
  for (auto step = at.path().rbegin(); step != at.path().rend(); ++step) {
    if (const auto* key = std::get_if<std::string>(&*step)) {
      return fmt::format("{}\"{}\"", step == at.path().rbegin() ? "" : "an item of ", *key);
    }
  }
  return "the document";
}

std::string WithArticle(std::string_view type) {
  if (type == "null") return "null";
  return fmt::format("{} {}", type == "integer" || type == "object" ? "an" : "a", type);
}

bool CheckType(const Value& schema, const Cursor& at) {
  const Value& value = at.value();
  std::string_view wanted = schema["type"].str();
  if (wanted == "array") wanted = "list";
  if (schema["x-kubernetes-int-or-string"].boolean()) wanted = value.is_number() ? "" : "string";
  if (wanted.empty() || wanted == value.type_name() || (wanted == "number" && value.is_int())) {
    return true;
  }
  const bool needs_quotes = wanted == "string" && (value.is_bool() || value.is_number());
  at.Error(fmt::format("{} must be {}, not {},", FieldName(at), WithArticle(wanted),
                       WithArticle(value.type_name())),
           needs_quotes ? "put it in quotes" : "");
  return false;
}

bool CheckNode(const Value& schema, const Cursor& at, Form::Strangers strangers);

bool CheckFields(const Value& schema, const Cursor& at, Form::Strangers strangers) {
  bool readable = true;
  std::vector<std::string_view> misspelt;
  const Value& properties = schema["properties"];
  for (const auto& [key, value] : at.value().members()) {
    const Value* field = properties.Find(key);
    if (field == nullptr) field = schema.Find("additionalProperties");
    if (field != nullptr) {
      if (!value.is_null()) readable &= CheckNode(*field, at[key], strangers);
    } else if (!properties.is_null() && strangers == Form::Strangers::kIgnored &&
               !ClosestWord(key, Spellings(properties.keys()))) {
      at[key].WarnAtKey(fmt::format("the unknown field \"{}\" is ignored", key));
    } else if (!properties.is_null()) {
      at[key].ErrorAtKey(fmt::format("unknown field \"{}\"", key),
                         Suggest(key, properties.keys(), "the fields here are"));
      misspelt.push_back(ClosestWord(key, Spellings(properties.keys())).value_or(""));
    }
  }
  for (const Value& name : schema["required"].items()) {
    if (!at.value()[name.str()].is_null()) continue;
    readable = false;
    if (!std::ranges::contains(misspelt, name.str())) {
      at.ErrorAtKey(fmt::format("{} lacks the field \"{}\"", FieldName(at), name.str()));
    }
  }
  return readable;
}

bool CheckNode(const Value& schema, const Cursor& at, Form::Strangers strangers) {
  if (!CheckType(schema, at)) return false;
  const Value& value = at.value();
  if (schema.has("enum") && !std::ranges::contains(schema["enum"].items(), value)) {
    at.Error(fmt::format("{} cannot be {}", FieldName(at), ToJson(value)),
             Suggest(value.str(), schema["enum"].items(), "use one of"));
    return false;
  }
  if (schema.has("minimum") && value.number() < schema["minimum"].number()) {
    at.Error(fmt::format("{} must be at least {}", FieldName(at), ToJson(schema["minimum"])));
  }
  bool readable = !value.is_object() || CheckFields(schema, at, strangers);
  for (const Cursor& item : at.items()) readable &= CheckNode(schema["items"], item, strangers);
  return readable;
}

}  // namespace

Form Form::FromYaml(std::string_view yaml) { return Form(ParseYaml(yaml).value()["schema"]); }

bool Form::Check(const Cursor& object, Strangers strangers) const {
  return CheckNode(schema_, object, strangers);
}

}  // namespace kstage
