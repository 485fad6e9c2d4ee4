#include "apiserver/json_path.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <string>

#include "value/yaml.h"

namespace kstage::apiserver {
namespace {

// `test` is as in `@.type == "Ready"`, or only a path that must exist.
bool PassesFilter(const Value& item, std::string_view test) {
  const size_t sign = std::min(test.find("=="), test.find("!="));
  const std::string_view left = absl::StripAsciiWhitespace(test.substr(0, sign));
  const Value found = FirstAt(item, absl::StripPrefix(left, "@"));
  if (found.is_null() || sign == std::string_view::npos) return !found.is_null();
  return (found == ParseYaml(test.substr(sign + 2)).value_or(Value())) == (test[sign] == '=');
}

Value FirstInBrackets(const Value& value, std::string_view inside, std::string_view rest) {
  if (inside.size() > 1 && (inside[0] == '\'' || inside[0] == '"'))
    return FirstAt(value[inside.substr(1, inside.size() - 2)], rest);
  if (int64_t index = 0; absl::SimpleAtoi(inside, &index))
    return FirstAt(value.at(index < 0 ? index + std::ssize(value) : index), rest);
  const bool filters = absl::ConsumePrefix(&inside, "?(") && absl::ConsumeSuffix(&inside, ")");
  for (const Value& item : value.is_array() ? value.items() : value.values()) {
    if (filters && !PassesFilter(item, inside)) continue;
    if (Value found = FirstAt(item, rest); !found.is_null()) return found;
  }
  return {};
}

}  // namespace

Value FirstAt(const Value& object, std::string_view path) {
  if (path.empty() || object.is_null()) return object;
  if (path[0] == '[') {
    const size_t end = path.starts_with("[?(") ? path.find(']', path.find(")]")) : path.find(']');
    if (end == std::string_view::npos) return {};
    return FirstInBrackets(object, path.substr(1, end - 1), path.substr(end + 1));
  }
  if (path[0] != '.') return {};
  std::string key;
  size_t end = 1;
  for (; end < path.size() && path[end] != '.' && path[end] != '['; ++end) {
    if (path[end] == '\\' && end + 1 < path.size()) ++end;
    key += path[end];
  }
  if (key == "*") return FirstInBrackets(object, key, path.substr(end));
  return key.empty() && end < path.size()
             ? Value()
             : FirstAt(key.empty() ? object : object[key], path.substr(end));
}

}  // namespace kstage::apiserver
