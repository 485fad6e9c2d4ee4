#include "net/request_target.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace kstage {
namespace {

using Halves = std::pair<std::string_view, std::string_view>;

Result<std::string> Decode(std::string_view text, bool in_query) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += in_query && text[i] == '+' ? ' ' : text[i];
      continue;
    }
    std::string byte;
    if (!absl::HexStringToBytes(text.substr(i + 1, 2), &byte) || byte.empty() || byte[0] == '\0') {
      return Fail("the URL has a bad escape, {:?}", text.substr(i, 3));
    }
    decoded += byte;
    i += 2;
  }
  return decoded;
}

}  // namespace

Result<RequestTarget> RequestTarget::Parse(std::string_view target) {
  const auto [path, query] = Halves(absl::StrSplit(target, absl::MaxSplits('?', 1)));
  RequestTarget result;
  for (const std::string_view segment : absl::StrSplit(path, '/', absl::SkipEmpty())) {
    KSTAGE_ASSIGN(result.segments.emplace_back(), Decode(segment, false));
  }
  for (const std::string_view parameter : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const auto [name, value] = Halves(absl::StrSplit(parameter, absl::MaxSplits('=', 1)));
    auto& decoded = result.query.emplace_back();
    KSTAGE_ASSIGN(decoded.first, Decode(name, true));
    KSTAGE_ASSIGN(decoded.second, Decode(value, true));
  }
  return result;
}

std::string_view RequestTarget::First(std::string_view name) const {
  const auto found = std::ranges::find(query, name, &decltype(query)::value_type::first);
  return found == query.end() ? std::string_view() : found->second;
}

std::vector<std::string> RequestTarget::All(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto& [key, value] : query) {
    if (key == name) values.push_back(value);
  }
  return values;
}

}  // namespace kstage
