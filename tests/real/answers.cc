#include "real/answers.h"

#include <fmt/format.h>

#include <vector>

#include "base/time.h"
#include "value/json.h"

namespace kstage::testing {
namespace {

bool IsUid(std::string_view text) { return text.size() == 36 && text[8] == '-' && text[13] == '-'; }

}  // namespace

Value Scrub(const Value& value) {
  if (IsUid(value.str())) return "UID";
  if (ParseTime(value.str()) && !value.str().starts_with("2001")) return "TIME";
  if (value.str().starts_with("kube-api-access-")) return "TOKEN VOLUME";
  std::vector<Value> parts;
  for (const Value& item : value.items()) parts.push_back(Scrub(item));
  if (value.is_array()) return Value::Array(parts);
  for (const auto& [key, member] : value.members())
    parts.push_back(key == "message" ? "TEXT" : Scrub(member));
  return value.is_object() ? value.WithValues(parts) : value;
}

std::string Differences(const Value& real, const Value& embedded, const std::string& path) {
  if (real == embedded) return "";
  std::string out;
  if (real.is_object() && embedded.is_object() && real.has("code") == embedded.has("code")) {
    for (const auto& [key, value] : real.members()) {
      if (!embedded.has(key))
        out += fmt::format("{}.{}: only real: {}\n", path, key, ToJson(value));
    }
    for (const auto& [key, value] : embedded.members()) {
      out += real.has(key) ? Differences(real[key], value, fmt::format("{}.{}", path, key))
                           : fmt::format("{}.{}: only embedded: {}\n", path, key, ToJson(value));
    }
    return out;
  }
  if (real.is_array() && embedded.is_array() && real.size() == embedded.size()) {
    for (size_t i = 0; i < real.size(); ++i)
      out += Differences(real.at(i), embedded.at(i), fmt::format("{}[{}]", path, i));
    return out;
  }
  return fmt::format("{}: real {}, embedded {}\n", path, ToJson(real), ToJson(embedded));
}

}  // namespace kstage::testing
