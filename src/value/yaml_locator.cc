#include <absl/strings/ascii.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <deque>
#include <map>
#include <set>

#include "value/yaml.h"
#include "value/yaml_events.h"
#include "value/yaml_scalar.h"

namespace kstage {
namespace {

struct Node {
  yaml_event_type_t type = YAML_NO_EVENT;
  size_t begin = 0;
  size_t end = 0;
  // For a scalar.
  std::string text;
  Value as_key;
  yaml_scalar_style_t style = YAML_ANY_SCALAR_STYLE;
  bool is_merge_key = false;
  // Items, or keys and values in turn. An alias is the node that it refers to.
  std::vector<const Node*> children;
};

// The nodes of a document with their positions, as far as it parses.
class Outline {
 public:
  explicit Outline(std::string_view document) {
    yaml::Events events(document);
    while (open_.size() <= yaml::kMaxDepth && events.Advance() && Add(events)) {
    }
  }

  const Node* root() const { return nodes_.empty() ? nullptr : &nodes_.front(); }

 private:
  // False at the end of the document.
  bool Add(yaml::Events& events) {
    switch (events.type()) {
      case YAML_STREAM_START_EVENT:
      case YAML_DOCUMENT_START_EVENT:
        return true;
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        open_.pop_back();
        return true;
      case YAML_ALIAS_EVENT: {
        const auto found = anchors_.find(events.anchor());
        if (found == anchors_.end() || open_.empty()) return false;
        open_.back()->children.push_back(found->second);
        return true;
      }
      case YAML_SCALAR_EVENT:
      case YAML_SEQUENCE_START_EVENT:
      case YAML_MAPPING_START_EVENT:
        AddNode(events);
        return true;
      default:
        return false;
    }
  }

  void AddNode(yaml::Events& events) {
    Node& node = nodes_.emplace_back(events.type(), events.begin(), events.end());
    if (!events.anchor().empty()) anchors_[std::string(events.anchor())] = &node;
    if (!open_.empty()) open_.back()->children.push_back(&node);
    if (node.type != YAML_SCALAR_EVENT) {
      open_.push_back(&node);
      return;
    }
    node.text = events.text();
    node.style = events.style();
    node.is_merge_key = events.is_merge_key();
    node.as_key = node.style == YAML_PLAIN_SCALAR_STYLE && events.tag().empty()
                      ? yaml::ResolvePlain(node.text).and_then(yaml::KeyOf).value_or(node.text)
                      : Value(node.text);
  }

  std::deque<Node> nodes_;
  std::vector<Node*> open_;
  std::map<std::string, const Node*, std::less<>> anchors_;
};

struct Child {
  const Node* key = nullptr;
  const Node* value = nullptr;
};

// Searches in the order of precedence, through merge keys. `node` may be a list of merge sources.
Child FindMember(const Node& node, std::string_view name, std::set<const Node*>& searched) {
  if (!searched.insert(&node).second) return {};
  if (node.type == YAML_SEQUENCE_START_EVENT) {
    for (const Node* source : node.children) {
      if (const Child found = FindMember(*source, name, searched); found.value) return found;
    }
    return {};
  }
  for (size_t i = node.children.size() / 2; i-- > 0;) {
    Child member{node.children[2 * i], node.children[2 * i + 1]};
    if (member.key->is_merge_key) member = FindMember(*member.value, name, searched);
    if (member.key != nullptr && member.key->as_key.str() == name) return member;
  }
  return {};
}

Child FindChild(const Node& node, const FieldPath::value_type& step) {
  if (const size_t* index = std::get_if<size_t>(&step)) {
    if (node.type != YAML_SEQUENCE_START_EVENT || *index >= node.children.size()) return {};
    return {.value = node.children[*index]};
  }
  if (node.type != YAML_MAPPING_START_EVENT) return {};
  std::set<const Node*> searched;
  return FindMember(node, std::get<std::string>(step), searched);
}

bool IsSpace(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r'; }

// Where a scalar's characters start in its source: after its anchor, tag, and quote or header.
size_t ContentStart(std::string_view source, yaml_scalar_style_t style) {
  size_t at = 0;
  while (at < source.size() && (source[at] == '&' || source[at] == '!')) {
    while (at < source.size() && !IsSpace(source[at])) ++at;
    while (at < source.size() && IsSpace(source[at])) ++at;
  }
  if (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE) {
    at = source.find('\n', at);
  } else if (style != YAML_PLAIN_SCALAR_STYLE) {
    ++at;
  }
  return std::min(at, source.size());
}

// The source of one character, and how many bytes other than white space it decodes to.
struct Piece {
  size_t length = 1;
  size_t visible = 1;
};

Piece EscapePiece(std::string_view source) {
  const char letter = source[1];
  if (const size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0) {
    const std::string_view hex = source.substr(2, digits);
    uint32_t code = 0;
    std::from_chars(hex.begin(), hex.end(), code, 16);
    if (code < 0x80) return {2 + digits, IsSpace(static_cast<char>(code)) ? 0U : 1U};
    return {2 + digits, code < 0x800 ? 2U : code < 0x10000 ? 3U : 4U};
  }
  if (IsSpace(letter) || letter == 'n' || letter == 'r' || letter == 't') return {2, 0};
  if (letter == 'N' || letter == '_') return {2, 2};
  return {2, letter == 'L' || letter == 'P' ? 3U : 1U};
}

Piece NextPiece(std::string_view source, yaml_scalar_style_t style) {
  if (style == YAML_DOUBLE_QUOTED_SCALAR_STYLE && source[0] == '\\' && source.size() > 1) {
    return EscapePiece(source);
  }
  if (style == YAML_SINGLE_QUOTED_SCALAR_STYLE && source.starts_with("''")) return {2, 1};
  return {1, IsSpace(source[0]) ? 0U : 1U};
}

// Folding and indentation change only white space, so the other bytes can be counted off in step.
size_t LocateInScalar(std::string_view document, const Node& scalar, size_t offset) {
  const std::string_view source = document.substr(scalar.begin, scalar.end - scalar.begin);
  const std::string_view before = std::string_view(scalar.text).substr(0, offset);
  const bool on_visible = offset < scalar.text.size() && !IsSpace(scalar.text[offset]);
  size_t remaining = before.size() - std::ranges::count_if(before, IsSpace);
  size_t at = ContentStart(source, scalar.style);
  while (at < source.size() && (remaining > 0 || on_visible)) {
    const Piece piece = NextPiece(source.substr(at), scalar.style);
    if (piece.visible > remaining) break;
    remaining -= piece.visible;
    at += piece.length;
  }
  return scalar.begin + std::min(at, source.size());
}

bool IsIdentifier(std::string_view key) {
  return !key.empty() && std::ranges::all_of(key, [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-';
  });
}

}  // namespace

std::string ToString(const FieldPath& path) {
  std::string text;
  for (const auto& step : path) {
    if (const size_t* index = std::get_if<size_t>(&step)) {
      text += fmt::format("[{}]", *index);
    } else if (const auto& key = std::get<std::string>(step); IsIdentifier(key)) {
      text.append(text.empty() ? "" : ".").append(key);
    } else {
      text += fmt::format("[{:?}]", key);
    }
  }
  return text;
}

size_t LocateInYaml(std::string_view document, const YamlPlace& place) {
  const Outline outline(document);
  Child found{.value = outline.root()};
  if (found.value == nullptr) return 0;
  for (const auto& step : place.path) {
    const Child child = FindChild(*found.value, step);
    if (child.value == nullptr) return found.value->begin;
    found = child;
  }
  if (place.at_key && found.key != nullptr) return found.key->begin;
  if (place.scalar_offset && found.value->type == YAML_SCALAR_EVENT) {
    return LocateInScalar(document, *found.value, *place.scalar_offset);
  }
  return found.value->begin;
}

}  // namespace kstage
