#include <simdjson.h>

#include <algorithm>
#include <bitset>
#include <charconv>
#include <string>
#include <vector>

#include "value/json.h"
#include "value/json_like.h"

namespace kstage {
namespace {

namespace dom = simdjson::dom;

// Children wait on stacks that all levels share, so a value that exists already costs no
// allocation.
class Converter {
 public:
  // Whatever equals its counterpart in `like` is taken from there, and need not be looked up.
  Value Convert(dom::element element, const Value& like, JsonOptions options,
                bool is_metadata = false) {
    switch (element.type()) {
      case dom::element_type::STRING: {
        const std::string_view text = element.get_string().value_unsafe();
        return like.is_string() && text == like.str() ? like : Value(text);
      }
      case dom::element_type::OBJECT:
        return ConvertObject(element.get_object().value_unsafe(), like, options, is_metadata);
      case dom::element_type::ARRAY:
        return ConvertArray(element.get_array().value_unsafe(), like, options);
      case dom::element_type::INT64:
        return element.get_int64().value_unsafe();
      case dom::element_type::BOOL:
        return element.get_bool().value_unsafe();
      case dom::element_type::NULL_VALUE:
        return {};
      default:
        return element.get_double().value_unsafe();
    }
  }

 private:
  Value ConvertObject(dom::object object, const Value& like, JsonOptions options,
                      bool is_metadata) {
    const size_t start = members_.size();
    // Keys may come in any order, and twice.
    std::bitset<64> matched;
    bool same = like.is_object() && like.size() <= matched.size();
    for (const auto [key, child] : object) {
      if (is_metadata && key == "managedFields") continue;
      const Value* model = like.is_object() ? like.Find(key) : nullptr;
      Value value = Convert(child, model != nullptr ? *model : none_, options,
                            options.drop_managed_fields && key == "metadata");
      same = same && model != nullptr && value == *model;
      if (same) matched[model - like.values().data()] = true;
      members_.emplace_back(key, std::move(value));
    }
    Value result = same && matched.count() == like.size()
                       ? like
                       : Value::Object(std::span(members_).subspan(start));
    members_.resize(start);
    return result;
  }

  Value ConvertArray(dom::array array, const Value& like, JsonOptions options) {
    const size_t start = items_.size();
    for (const dom::element child : array)
      items_.push_back(Convert(child, like.at(items_.size() - start), options));
    const std::span<const Value> items = std::span(items_).subspan(start);
    Value result =
        like.is_array() && std::ranges::equal(items, like.items()) ? like : Value::Array(items);
    items_.resize(start);
    return result;
  }

  const Value none_;
  std::vector<Value::Member> members_;
  std::vector<Value> items_;
};

// An API server writes a float below 1e21 without an exponent, and simdjson refuses an integer
// beyond 64 bits. This gives each an exponent.
std::string WithHugeIntegersAsFloats(std::string_view text) {
  std::string result;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = at + 1;
    if (text[at] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      ++end;
    } else {
      end = std::max(end, text.find_first_not_of("0123456789+-.eE", at));
    }
    const std::string_view token = text.substr(at, end - at);
    result += token;
    int64_t integer = 0;
    const auto [rest, error] = std::from_chars(token.begin(), token.end(), integer);
    if (error == std::errc::result_out_of_range && rest == token.end()) result += "e0";
  }
  return result;
}

struct JsonReader {
  Result<Value> Read(std::string_view text, JsonOptions options, const Value& like) {
    dom::element root;
    auto error = parser.parse(text.data(), text.size()).get(root);
    if (error == simdjson::NUMBER_ERROR || error == simdjson::BIGINT_ERROR)
      error = parser.parse(WithHugeIntegersAsFloats(text)).get(root);
    if (error != simdjson::SUCCESS) return Fail("invalid JSON: {}", simdjson::error_message(error));
    return converter.Convert(root, like, options);
  }

  dom::parser parser;
  Converter converter;
};

Result<Value> ReadJsonText(std::string_view text, JsonOptions options, const Value& like) {
  // A parser keeps buffers many times the size of its largest input, so only a small one is kept.
  constexpr size_t kLargestForKeptReader = 64 << 10;
  if (text.size() > kLargestForKeptReader) return JsonReader().Read(text, options, like);
  static JsonReader kept;
  return kept.Read(text, options, like);
}

}  // namespace

Result<Value> ParseJson(std::string_view text, JsonOptions options) {
  return ReadJsonText(text, options, Value::Null());
}

Result<Value> ParseJsonLike(std::string_view text, const Value& like, JsonOptions options) {
  return ReadJsonText(text, options, like);
}

}  // namespace kstage
