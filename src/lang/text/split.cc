#include "lang/text/split.h"

#include <cstring>

#include "base/unicode.h"

namespace kstage::lang {

constexpr size_t kNotFound = std::string_view::npos;

size_t Search(std::string_view text, std::string_view part, size_t from) {
  if (from + part.size() > text.size()) return kNotFound;
  if (part.empty()) return from;
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? kNotFound : static_cast<const char*>(found) - text.data();
}

std::vector<std::string_view> Split(std::string_view text, std::string_view separator,
                                    int64_t count) {
  std::vector<std::string_view> parts;
  if (count == 0 || (text.empty() && separator.empty())) return parts;
  while (static_cast<int64_t>(parts.size()) + 1 != count) {
    size_t end = Search(text, separator);
    if (separator.empty()) NextCharacter(text, end);
    if (end >= text.size()) break;
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  parts.push_back(text);
  return parts;
}

std::optional<std::string> Replace(std::string_view text, std::string_view from,
                                   std::string_view to, int64_t count, size_t max_size) {
  std::string out;
  size_t copied = 0;
  for (size_t position = 0; count != 0; count -= count > 0 ? 1 : 0) {
    position = Search(text, from, position);
    if (position == kNotFound) break;
    out.append(text.substr(copied, position - copied)).append(to);
    if (out.size() > max_size) return std::nullopt;
    copied = position += from.size();
    if (!from.empty()) continue;
    if (position == text.size()) break;
    NextCharacter(text, position);
  }
  return out.append(text.substr(copied));
}

}  // namespace kstage::lang
