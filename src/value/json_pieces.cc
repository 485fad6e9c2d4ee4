#include "value/json_pieces.h"

#include "value/json.h"

namespace kstage {
namespace {

constexpr std::string_view kJsonSpace = " \t\r\n";
// Each level takes a pass over its text. The items of a List are at the second.
constexpr int kMostLevels = 3;

std::string_view Trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(kJsonSpace);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(kJsonSpace) + 1 - first);
}

// The first `separator` outside strings and brackets, or else the end.
size_t FindOutside(std::string_view text, char separator) {
  int open = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      ++open;
    } else if (c == '}' || c == ']') {
      --open;
    } else if (c == separator && open == 0) {
      return i;
    }
  }
  return text.size();
}

Result<Value> Parse(std::string_view text, size_t piece_bytes, int levels) {
  const auto pieces = text.size() > piece_bytes && levels > 0 ? SplitJson(text) : std::nullopt;
  if (!pieces || pieces->empty()) return ParseJson(text);
  std::vector<Value> values;  // The items, or the keys that `members` points at.
  std::vector<Value::Member> members;
  for (const JsonPiece& piece : *pieces) {
    // The parser would take it for the start of a file.
    if (piece.value.starts_with("\xef\xbb\xbf"))
      return Fail("invalid JSON: a stray byte order mark");
    KSTAGE_ASSIGN(Value value, Parse(piece.value, piece_bytes, levels - 1));
    if (piece.key.empty()) {
      values.push_back(std::move(value));
      continue;
    }
    KSTAGE_ASSIGN(Value key, ParseJson(piece.key));
    members.emplace_back(key.str(), std::move(value));
    values.push_back(std::move(key));
  }
  return members.empty() ? Value::Array(values) : Value::Object(members);
}

}  // namespace

std::optional<std::vector<JsonPiece>> SplitJson(std::string_view text) {
  text = Trimmed(text);
  const bool is_object = text.starts_with('{') && text.ends_with('}');
  if (!is_object && !(text.starts_with('[') && text.ends_with(']'))) return std::nullopt;
  std::string_view rest = Trimmed(text.substr(1, text.size() - 2));
  std::vector<JsonPiece> pieces;
  for (bool more = !rest.empty(); more;) {
    JsonPiece& piece = pieces.emplace_back();
    if (is_object) {
      const size_t colon = FindOutside(rest, ':');
      piece.key = Trimmed(rest.substr(0, colon));
      if (colon == rest.size() || !piece.key.starts_with('"')) return std::nullopt;
      rest.remove_prefix(colon + 1);
    }
    const size_t comma = FindOutside(rest, ',');
    piece.value = Trimmed(rest.substr(0, comma));
    more = comma < rest.size();
    if (more) rest.remove_prefix(comma + 1);
  }
  return pieces;
}

Result<Value> ParseJsonInPieces(std::string_view text, size_t piece_bytes) {
  return Parse(text, piece_bytes, kMostLevels);
}

}  // namespace kstage
