#include <absl/hash/hash.h>
#include <simdjson.h>

#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "value/json.h"

namespace kstage {
namespace {

namespace dom = simdjson::dom;

// Lists of objects that were read lately, by their content. Sibling pods repeat their containers,
// volumes and tolerations, and one comparison is far cheaper than interning every part again.
class RecentLists {
 public:
  struct Entry {
    std::string content;
    Value list;
  };

  // The place for this list, whose `list` is null unless it is known. Null if it is too large.
  Entry* Find(dom::element list) {
    size_ = 0;
    if (!Flatten(list)) return nullptr;
    const std::string_view content(buffer_.data(), size_);
    Entry& entry = entries_[absl::HashOf(content) % entries_.size()];
    if (entry.content != content) {
      entry.content = content;
      entry.list = {};
    }
    return &entry;
  }

 private:
  bool Append(char type, uint64_t number, std::string_view bytes = {}) {
    const size_t width = type == 'n' ? sizeof number : 2;
    if (size_ + 1 + sizeof number + bytes.size() > buffer_.size()) return false;
    buffer_[size_] = type;
    std::memcpy(&buffer_[size_ + 1], &number, sizeof number);
    size_ += 1 + width;
    size_ += bytes.copy(&buffer_[size_], bytes.size());
    return true;
  }

  bool AppendText(std::string_view text) { return Append('"', text.size(), text); }

  // Gives up on what is rare, and on what the options bear on.
  bool Flatten(dom::element element) {
    switch (element.type()) {
      case dom::element_type::STRING:
        return AppendText(element.get_string().value_unsafe());
      case dom::element_type::OBJECT:
        if (!Append('{', 0)) return false;
        for (const auto [key, child] : element.get_object().value_unsafe()) {
          if (key == "metadata" || !AppendText(key) || !Flatten(child)) return false;
        }
        return Append('}', 0);
      case dom::element_type::ARRAY:
        if (!Append('[', 0)) return false;
        for (const dom::element child : element.get_array().value_unsafe()) {
          if (!Flatten(child)) return false;
        }
        return Append(']', 0);
      case dom::element_type::INT64:
        return Append('n', element.get_int64().value_unsafe());
      case dom::element_type::BOOL:
        return Append('b', element.get_bool().value_unsafe() ? 1 : 0);
      default:
        return element.is_null() && Append('0', 0);
    }
  }

  std::array<char, 4096> buffer_;
  size_t size_ = 0;
  std::array<Entry, 2048> entries_;
};

// Children wait on stacks that all levels share, so a value that exists already costs no
// allocation.
class Converter {
 public:
  Value Convert(dom::element element, JsonOptions options, bool is_metadata = false) {
    switch (element.type()) {
      case dom::element_type::STRING:
        return element.get_string().value_unsafe();
      case dom::element_type::OBJECT:
        return ConvertObject(element.get_object().value_unsafe(), options, is_metadata);
      case dom::element_type::ARRAY:
        return ConvertOrRecall(element, options);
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
  Value ConvertObject(dom::object object, JsonOptions options, bool is_metadata) {
    const size_t start = members_.size();
    for (const auto [key, child] : object) {
      if (is_metadata && key == "managedFields") continue;
      Value value = Convert(child, options, options.drop_managed_fields && key == "metadata");
      members_.emplace_back(key, std::move(value));
    }
    Value result = Value::Object(std::span(members_).subspan(start));
    members_.resize(start);
    return result;
  }

  // Only for what a server streams to us, which is what has its managedFields dropped.
  Value ConvertOrRecall(dom::element element, JsonOptions options) {
    static auto* const recent = new RecentLists;
    const dom::array array = element.get_array().value_unsafe();
    const bool of_objects = array.begin() != array.end() && (*array.begin()).is_object();
    RecentLists::Entry* entry =
        options.drop_managed_fields && of_objects ? recent->Find(element) : nullptr;
    if (entry == nullptr) return ConvertArray(array, options);
    if (entry->list.is_null()) entry->list = ConvertArray(array, {});
    return entry->list;
  }

  Value ConvertArray(dom::array array, JsonOptions options) {
    const size_t start = items_.size();
    for (const dom::element child : array) items_.push_back(Convert(child, options));
    Value result = Value::Array(std::span(items_).subspan(start));
    items_.resize(start);
    return result;
  }

  std::vector<Value::Member> members_;
  std::vector<Value> items_;
};

struct Reader {
  Result<Value> Read(std::string_view text, JsonOptions options) {
    dom::element root;
    if (const auto error = parser.parse(text.data(), text.size()).get(root)) {
      return Fail("invalid JSON: {}", simdjson::error_message(error));
    }
    return converter.Convert(root, options);
  }

  dom::parser parser;
  Converter converter;
};

}  // namespace

Result<Value> ParseJson(std::string_view text, JsonOptions options) {
  // A parser keeps buffers many times the size of its largest input, so only a small one is kept.
  constexpr size_t kLargestForKeptReader = 64 << 10;
  if (text.size() > kLargestForKeptReader) return Reader().Read(text, options);
  static Reader kept;
  return kept.Read(text, options);
}

}  // namespace kstage
