#include "scenario/pattern.h"

#include <algorithm>

#include "base/text.h"
#include "value/json.h"

namespace kstage {
namespace {

using TypeKind = schema::Type::Kind;

bool HasItem(const Value& list, const Value& pattern) {
  return std::ranges::any_of(list.items(),
                             [&](const Value& item) { return MatchesPattern(pattern, item); });
}

void Compare(const std::string& path, const Value& pattern, const Value& actual,
             std::vector<std::string>& lines);

// The item that was meant is the one of the same name or type, or else the only one.
void CompareItem(const std::string& path, const Value& pattern, const Value& list,
                 std::vector<std::string>& lines) {
  for (const std::string_view key : {"name", "type"}) {
    for (const Value& item : list.items()) {
      if (!pattern[key].is_string() || item[key] != pattern[key]) continue;
      return Compare(fmt::format("{}[{}]", path, item[key].str()), pattern, item, lines);
    }
  }
  if (list.size() == 1 && pattern.is_object()) {
    return Compare(path + "[0]", pattern, list.at(0), lines);
  }
  lines.push_back(
      fmt::format("{}: expected an item {}, got {}", path, Shown(pattern), Shown(list)));
}

void Compare(const std::string& path, const Value& pattern, const Value& actual,
             std::vector<std::string>& lines) {
  if (MatchesPattern(pattern, actual)) return;
  if (pattern.is_object() && !pattern.empty() && (actual.is_object() || actual.is_null())) {
    for (const auto& [key, field] : pattern.members()) {
      Compare(fmt::format("{}{}{}", path, path.empty() ? "" : ".", key), field, actual[key], lines);
    }
  } else if (pattern.is_array() && actual.is_array()) {
    for (const Value& item : pattern.items()) {
      if (!HasItem(actual, item)) CompareItem(path, item, actual, lines);
    }
  } else {
    lines.push_back(fmt::format("{}: expected {}, got {}", path, Shown(pattern), Shown(actual)));
  }
}

// Only a warning, as the cluster may be newer than our table of kinds.
void WarnOfUnknownField(const Cursor& field, std::string_view key, const schema::Type& type) {
  if (type.kind != TypeKind::kStruct || type.fields.empty() || type.FindField(key) != nullptr) {
    return;
  }
  std::vector<std::string_view> names;
  names.reserve(type.fields.size());
  for (const schema::Field& known : type.fields) names.push_back(known.name.str());
  const auto closest = ClosestWord(key, names);
  field.WarnAtKey(fmt::format("no object of this kind has a field \"{}\" here", key),
                  closest ? fmt::format("did you mean \"{}\"?", *closest) : "");
}

void CheckPart(const Cursor& at, const schema::Type* type) {
  const Value& value = at.value();
  if (value.is_array() && value.empty()) {
    at.Error("an empty list matches every list, so it checks nothing,",
             "null asks for an absent field");
  }
  const bool is_text =
      type != nullptr && (type->kind == TypeKind::kString || type->kind == TypeKind::kQuantity);
  if (is_text && (value.is_bool() || value.is_number())) {
    at.Error(fmt::format("this field is a string, so {} never matches,", ToJson(value)),
             "put it in quotes");
  }
  for (const Cursor& item : at.items()) CheckPart(item, type != nullptr ? type->element : nullptr);
  for (const Value& key : value.keys()) {
    if (type != nullptr) WarnOfUnknownField(at[key.str()], key.str(), *type);
    CheckPart(at[key.str()], type != nullptr ? type->MemberType(key.str()) : nullptr);
  }
}

}  // namespace

std::string Shown(const Value& value) {
  constexpr size_t kLongest = 200;
  if (value.is_null()) return "nothing";
  return Abridged(ToJson(value), kLongest);
}

bool MatchesPattern(const Value& pattern, const Value& object) {
  if (pattern.is_array()) {
    return std::ranges::all_of(pattern.items(),
                               [&](const Value& item) { return HasItem(object, item); });
  }
  if (pattern.is_object()) {
    // Absent labels lack a label too, but `running: {}` asks for the field.
    if (!object.is_object() && (pattern.empty() || !object.is_null())) return false;
    return std::ranges::all_of(pattern.keys(), [&](const Value& key) {
      return MatchesPattern(pattern[key.str()], object[key.str()]);
    });
  }
  const bool mixed = pattern.is_number() && object.is_number() && pattern.type() != object.type();
  return mixed ? pattern.number() == object.number() : pattern == object;
}

std::vector<std::string> PatternMismatches(const Value& pattern, const Value& object) {
  std::vector<std::string> lines;
  Compare("", pattern, object, lines);
  return lines;
}

void CheckPattern(const Cursor& pattern, const schema::Type* type) {
  constexpr std::string_view kVacuous = "this matches every object, so it checks nothing,";
  if (pattern.value().empty()) pattern.Error(kVacuous);
  for (const std::string_view section : {"metadata", "spec", "status"}) {
    if (pattern[section].value() == Value::Object()) pattern[section].Error(kVacuous);
  }
  CheckPart(pattern, type);
}

}  // namespace kstage
