#include "value/yaml_scalar.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>

#include "value/json.h"

namespace kstage::yaml {
namespace {

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

std::optional<Value> ResolveWord(std::string_view text) {
  if (IsOneOf(text, {"~", "null", "Null", "NULL"})) return Value();
  if (IsOneOf(text, {"y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"})) {
    return Value(true);
  }
  if (IsOneOf(text, {"n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"})) {
    return Value(false);
  }
  return std::nullopt;
}

// Removes the prefix that names the base, if there is one.
int TakeBase(std::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0') return 10;
  const char letter = absl::ascii_tolower(digits[1]);
  if (letter != 'x' && letter != 'o' && letter != 'b') return 8;
  digits.remove_prefix(2);
  return letter == 'x' ? 16 : letter == 'o' ? 8 : 2;
}

std::optional<Value> ResolveInteger(std::string_view digits, bool negative) {
  const int base = TakeBase(digits);
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), magnitude, base);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  constexpr uint64_t kLargest = std::numeric_limits<int64_t>::max();
  if (magnitude > kLargest + (negative ? 1 : 0)) {
    return Value(static_cast<double>(magnitude) * (negative ? -1 : 1));
  }
  return Value(static_cast<int64_t>(negative ? 0 - magnitude : magnitude));
}

std::optional<Value> ResolveNumber(std::string_view text, bool negative) {
  std::string compact;
  if (text.contains('_')) {
    compact = text;
    std::erase(compact, '_');
    text = compact;
  }
  if (text.empty() || !(absl::ascii_isdigit(text[0]) || text[0] == '.')) return std::nullopt;
  if (std::optional<Value> integer = ResolveInteger(text, negative)) return integer;
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return Value(negative ? -number : number);
}

}  // namespace

Result<Value> ResolvePlain(std::string_view text) {
  if (text.empty()) return Value();
  const bool has_sign = text[0] == '-' || text[0] == '+';
  if (has_sign || text[0] == '.' || absl::ascii_isdigit(text[0])) {
    const std::string_view magnitude = text.substr(has_sign ? 1 : 0);
    if (IsOneOf(magnitude, {".inf", ".Inf", ".INF"}) || IsOneOf(text, {".nan", ".NaN", ".NAN"})) {
      return Fail("JSON cannot hold the number {}; quote it if it is a string", text);
    }
    if (std::optional<Value> number = ResolveNumber(magnitude, text[0] == '-')) {
      return *std::move(number);
    }
  } else if (text.size() <= 5) {
    if (std::optional<Value> word = ResolveWord(text)) return *std::move(word);
  }
  return Value(text);
}

Result<Value> ResolveTagged(std::string_view tag, std::string_view text) {
  constexpr std::string_view kStandard = "tag:yaml.org,2002:";
  const std::string_view name = tag.starts_with(kStandard) ? tag.substr(kStandard.size()) : "";
  if (name == "binary") {
    std::string bytes;
    if (!absl::Base64Unescape(text, &bytes)) return Fail("a !!binary value is not valid base64");
    return Value(bytes);
  }
  if (!IsOneOf(name, {"null", "bool", "int", "float"})) return Value(text);
  KSTAGE_ASSIGN(Value value, ResolvePlain(text));
  if (name == "float" && value.is_number()) return Value(value.number());
  if ((name == "null" && value.is_null()) || (name == "bool" && value.is_bool()) ||
      (name == "int" && value.is_int())) {
    return value;
  }
  return Fail("{} is not a valid !!{}", ToJson(text), name);
}

Result<Value> KeyOf(Value scalar) {
  if (scalar.is_string()) return scalar;
  if (scalar.is_bool() || scalar.is_number()) return Value(ToJson(scalar));
  if (scalar.is_null()) return Fail("a key cannot be null; quote it");
  return Fail("a key cannot be a list or an object; quote a value that starts with \"{{{{\"");
}

}  // namespace kstage::yaml
