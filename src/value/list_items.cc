#include "value/list_items.h"

#include <algorithm>

#include "value/json_pieces.h"

namespace kstage {
namespace {

constexpr size_t kNone = std::string_view::npos;

std::vector<std::string_view> InJson(const std::vector<JsonPiece>& members) {
  const auto list = std::ranges::find(members, "\"items\"", &JsonPiece::key);
  if (list == members.end()) return {};
  std::vector<std::string_view> items;
  for (const JsonPiece& item : SplitJson(list->value).value_or(std::vector<JsonPiece>())) {
    items.push_back(item.value);
  }
  return items;
}

size_t NextLine(std::string_view text, size_t offset) {
  return std::min(text.find('\n', offset), text.size() - 1) + 1;
}

std::vector<std::string_view> InYaml(std::string_view text) {
  const size_t key = text.starts_with("items:") ? 0 : text.find("\nitems:");
  if (key == kNone) return {};
  std::vector<size_t> bounds;
  size_t indentation = kNone;
  size_t line = NextLine(text, key + 1);
  for (; line < text.size(); line = NextLine(text, line)) {
    const size_t first = text.find_first_not_of(' ', line);
    if (first == kNone || std::string_view("#\r\n").contains(text[first])) continue;
    if (indentation == kNone) indentation = first - line;
    if (first - line > indentation) continue;
    if (text[first] != '-') break;
    bounds.push_back(line);
  }
  bounds.push_back(line);
  std::vector<std::string_view> items;
  for (size_t i = 1; i < bounds.size(); ++i) {
    items.push_back(text.substr(bounds[i - 1], bounds[i] - bounds[i - 1]));
  }
  return items;
}

}  // namespace

std::vector<std::string_view> FindListItems(std::string_view document) {
  const auto members = SplitJson(document);
  return members ? InJson(*members) : InYaml(document);
}

}  // namespace kstage
