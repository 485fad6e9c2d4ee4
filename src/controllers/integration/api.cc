#include "controllers/integration/api.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <openssl/sha.h>

#include <algorithm>
#include <vector>

#include "value/json.h"

namespace kstage::camel {

Settings::Settings(const Value& options)
    : operator_id(FirstOf({options["camelOperatorID"], "camel-k"})),
      operator_namespace(options["camelOperatorNamespace"]),
      runtime{FirstOf({options["camelRuntimeVersion"], "3.33.2"}),
              options["camelRuntimeProvider"]} {}

bool Settings::Handles(const Value& object) const {
  const std::string_view id = ObjectView(object).annotation(kOperatorAnnotation);
  return id.empty() || id == operator_id.str();
}

CamelRuntime Settings::RuntimeFrom(std::initializer_list<CamelRuntime> layers) const {
  CamelRuntime found;
  const auto offer = [&](const Value& version, const Value& provider) {
    found.provider = FirstOf({found.provider, provider});
    found.version = FirstOf({found.version, version});
    if (found.provider.is_null() && found.version.str().starts_with("1.")) {
      found.provider = "quarkus";
    }
  };
  for (const CamelRuntime& layer : layers) offer(layer.version, layer.provider);
  offer(runtime.version, runtime.provider);
  offer({}, "plain-quarkus");
  return found;
}

Assignment Assignment::Parse(std::string_view text) {
  const std::pair<std::string_view, std::string_view> pair =
      absl::StrSplit(text, absl::MaxSplits('=', 1));
  return {absl::StripAsciiWhitespace(pair.first), absl::StripAsciiWhitespace(pair.second)};
}

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::contains(words, word);
}

Value FirstOf(std::initializer_list<Value> choices) {
  for (const Value& choice : choices) {
    if (choice.is_string() ? !choice.str().empty() : !choice.is_null()) return choice;
  }
  return {};
}

Value Fields(std::initializer_list<Value::Member> members) {
  std::vector<Value::Member> kept;
  for (const auto& [key, value] : members) {
    const bool hollow = (value.is_array() || value.is_object()) && value.empty();
    if (!value.is_null() && !hollow) kept.emplace_back(key, value);
  }
  return Value::Object(kept);
}

Value SortedSet(const Value& list) {
  std::vector<Value> items(std::from_range, list.items());
  std::ranges::sort(items, {}, &Value::str);
  items.erase(std::ranges::unique(items).begin(), items.end());
  return Value::Array(items);
}

std::string Sha256(const Value& value) {
  const std::string json = ToJson(value);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(json.data()), json.size(),
         reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

std::string ShortHash(const Value& value) {
  return absl::BytesToHexString(Sha256(value).substr(0, 10));
}

}  // namespace kstage::camel
