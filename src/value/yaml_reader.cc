#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <ranges>

#include "value/json_pieces.h"
#include "value/yaml.h"
#include "value/yaml_events.h"
#include "value/yaml_scalar.h"

namespace kstage {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

std::unexpected<Error> TooDeep(size_t offset) {
  return FailAt(offset, "the document nests deeper than {} levels", yaml::kMaxDepth);
}

// Builds values from events.
class Reader {
 public:
  // An alias costs nothing here, but whoever prints or walks the value pays for its expansion.
  explicit Reader(std::string_view text)
      : events_(text), max_weight_((size_t{16} << 20) + 16 * text.size()) {}

  // Nothing at the end of the stream.
  Result<std::optional<YamlDocument>> NextDocument() {
    do {
      KSTAGE_TRY(events_.Advance());
      if (events_.type() == YAML_STREAM_END_EVENT) return std::nullopt;
    } while (events_.type() != YAML_DOCUMENT_START_EVENT);
    anchors_.clear();
    const size_t begin = LineStart(events_.begin());
    KSTAGE_TRY(events_.Advance());
    KSTAGE_ASSIGN(Value value, ReadNode(0));
    KSTAGE_TRY(events_.Advance());
    return YamlDocument{std::move(value), begin, events_.end()};
  }

 private:
  struct Anchored {
    Value value;
    size_t weight = 0;
    int height = 0;
  };

  // An indented document must keep its first indentation, or its text would not parse alone.
  size_t LineStart(size_t offset) const { return offset - events_.column(); }

  Result<Value> ReadNode(int depth) {
    if (events_.type() == YAML_ALIAS_EVENT) return ReadAlias(depth);
    if (events_.anchor().empty()) return ReadContent(depth);
    std::string name(events_.anchor());
    const size_t weight_before = weight_;
    const int deepest_before = std::exchange(deepest_, depth);
    KSTAGE_ASSIGN(Value value, ReadContent(depth));
    anchors_[std::move(name)] = {value, weight_ - weight_before, deepest_ - depth};
    deepest_ = std::max(deepest_, deepest_before);
    return value;
  }

  Result<> Reach(int depth, size_t weight) {
    deepest_ = std::max(deepest_, depth);
    weight_ += weight;
    if (depth > yaml::kMaxDepth) return TooDeep(events_.begin());
    if (weight_ > max_weight_) {
      return FailAt(events_.begin(), "aliases expand the text to more than {} MiB",
                    max_weight_ >> 20);
    }
    return {};
  }

  Result<Value> ReadAlias(int depth) {
    const auto found = anchors_.find(events_.anchor());
    if (found == anchors_.end()) {
      return FailAt(events_.begin(), "no complete anchor &{} comes before this alias",
                    events_.anchor());
    }
    KSTAGE_TRY(Reach(depth + found->second.height, found->second.weight));
    return found->second.value;
  }

  Result<Value> ReadContent(int depth) {
    constexpr size_t kNodeWeight = 4;
    const bool scalar = events_.type() == YAML_SCALAR_EVENT;
    KSTAGE_TRY(Reach(depth, kNodeWeight + (scalar ? events_.text().size() : 0)));
    if (scalar) return ReadScalar();
    return events_.type() == YAML_SEQUENCE_START_EVENT ? ReadList(depth) : ReadObject(depth);
  }

  Result<Value> ReadScalar() {
    const std::string_view tag = events_.tag();
    if (tag.empty() && events_.style() != YAML_PLAIN_SCALAR_STYLE) return Value(events_.text());
    Result<Value> value =
        tag.empty() ? yaml::ResolvePlain(events_.text()) : yaml::ResolveTagged(tag, events_.text());
    if (!value) value.error().offset = events_.begin();
    return value;
  }

  Result<Value> ReadList(int depth) {
    absl::InlinedVector<Value, 8> items;
    while (true) {
      KSTAGE_TRY(events_.Advance());
      if (events_.type() == YAML_SEQUENCE_END_EVENT) return Value::Array(items);
      KSTAGE_ASSIGN(Value item, ReadNode(depth + 1));
      items.push_back(std::move(item));
    }
  }

  Result<Value> ReadKey(int depth) {
    const yaml_mark_t start = events_.mark();
    KSTAGE_ASSIGN(Value scalar, ReadNode(depth));
    Result<Value> key = yaml::KeyOf(std::move(scalar));
    if (!key) key.error().offset = events_.OffsetOf(start);
    return key;
  }

  Result<Value> ReadObject(int depth) {
    absl::InlinedVector<Value, 12> keys;  // Owns the text that `members` points at.
    absl::InlinedVector<Value::Member, 12> members;
    while (true) {
      KSTAGE_TRY(events_.Advance());
      if (events_.type() == YAML_MAPPING_END_EVENT) return Value::Object(members);
      if (events_.is_merge_key()) {
        KSTAGE_ASSIGN(const Value sources, ReadMergeSources(depth));
        // Of several sources the first counts, and of repeated members the last.
        for (const Value& source : sources.items() | std::views::reverse) {
          for (const auto& [key, value] : source.members()) members.emplace_back(key, value);
        }
        keys.push_back(sources);
        continue;
      }
      KSTAGE_ASSIGN(Value key, ReadKey(depth + 1));
      KSTAGE_TRY(events_.Advance());
      KSTAGE_ASSIGN(Value value, ReadNode(depth + 1));
      members.emplace_back(key.str(), std::move(value));
      keys.push_back(std::move(key));
    }
  }

  Result<Value> ReadMergeSources(int depth) {
    const size_t offset = events_.begin();
    KSTAGE_TRY(events_.Advance());
    KSTAGE_ASSIGN(const Value value, ReadNode(depth + 1));
    Value sources = value.is_array() ? value : Value::Array({value});
    if (!std::ranges::all_of(sources.items(), &Value::is_object)) {
      return FailAt(offset, "\"<<\" merges only an object or a list of objects");
    }
    return sources;
  }

  yaml::Events events_;
  absl::flat_hash_map<std::string, Anchored> anchors_;
  size_t weight_ = 0;  // Roughly the bytes of everything read, with aliases expanded.
  size_t max_weight_;
  int deepest_ = 0;
};

// The end of the bracketed JSON value that starts at `begin`, or of the text.
Result<size_t> EndOfBrackets(std::string_view text, size_t begin) {
  int open = 0;
  bool in_string = false;
  for (size_t i = begin; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '{' || c == '[') {
      if (open++ > yaml::kMaxDepth) return TooDeep(i);
    } else if ((c == '}' || c == ']') && --open == 0) {
      return i + 1;
    }
  }
  return text.size();
}

bool OpensBracket(std::string_view text, size_t offset) {
  return offset < text.size() && (text[offset] == '{' || text[offset] == '[');
}

// JSON has its own parser, which is faster and accepts what libyaml does not: surrogate pairs,
// long keys, and values one after the other. Nothing is returned if the text may be other YAML.
std::optional<Result<std::vector<YamlDocument>>> ParseJsonStream(std::string_view text) {
  std::vector<YamlDocument> documents;
  size_t begin =
      text.find_first_not_of(kSpace, text.size() - yaml::WithoutByteOrderMark(text).size());
  while (OpensBracket(text, begin)) {
    const Result<size_t> end = EndOfBrackets(text, begin);
    if (!end && !documents.empty()) return std::unexpected(end.error());
    if (!end) return std::nullopt;
    Result<Value> value = ParseJsonInPieces(text.substr(begin, *end - begin));
    if (!value) {
      if (documents.empty()) return std::nullopt;
      return FailAt(begin + value.error().offset.value_or(0), "{}", value.error().message);
    }
    documents.push_back({*std::move(value), begin, *end});
    begin = text.find_first_not_of(kSpace, *end);
  }
  if (begin != std::string_view::npos) return std::nullopt;
  return documents;
}

}  // namespace

Result<Value> ParseYaml(std::string_view text) {
  if (const auto json = ParseJsonStream(text); json && json->has_value()) {
    return (*json)->empty() ? Value() : (*json)->front().value;
  }
  KSTAGE_ASSIGN(std::optional<YamlDocument> document, Reader(text).NextDocument());
  return document ? std::move(document->value) : Value();
}

Result<std::vector<YamlDocument>> ParseYamlStream(std::string_view text) {
  if (auto json = ParseJsonStream(text)) return *std::move(json);
  Reader reader(text);
  std::vector<YamlDocument> documents;
  while (true) {
    KSTAGE_ASSIGN(std::optional<YamlDocument> document, reader.NextDocument());
    if (!document) return documents;
    if (!document->value.is_null()) documents.push_back(*std::move(document));
  }
}

}  // namespace kstage
