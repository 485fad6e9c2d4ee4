#include "kube/names.h"

#include <algorithm>
#include <ranges>

namespace kstage {
namespace {

bool IsLower(char c) { return c >= 'a' && c <= 'z'; }
bool IsLowerOrDigit(char c) { return IsLower(c) || (c >= '0' && c <= '9'); }
bool IsAlphanumeric(char c) { return IsLowerOrDigit(c) || (c >= 'A' && c <= 'Z'); }

// Letters, with `inner` allowed between the first and the last.
bool IsWord(std::string_view text, bool (*is_letter)(char), std::string_view inner) {
  return !text.empty() && is_letter(text.front()) && is_letter(text.back()) &&
         std::ranges::all_of(text, [&](char c) { return is_letter(c) || inner.contains(c); });
}

}  // namespace

bool IsDnsSubdomain(std::string_view text) {
  return !text.empty() && text.size() <= 253 &&
         std::ranges::all_of(std::views::split(text, '.'), [](auto part) {
           return IsWord(std::string_view(part), IsLowerOrDigit, "-");
         });
}

bool IsQualifiedName(std::string_view text) {
  if (const size_t slash = text.find('/'); slash != std::string_view::npos) {
    if (!IsDnsSubdomain(text.substr(0, slash))) return false;
    text.remove_prefix(slash + 1);
  }
  return !text.empty() && IsLabelValue(text);
}

bool IsLabelValue(std::string_view text) {
  return text.empty() || (text.size() <= 63 && IsWord(text, IsAlphanumeric, "-_."));
}

bool IsDnsLabel(std::string_view text) {
  return text.size() <= 63 && IsWord(text, IsLowerOrDigit, "-");
}

bool IsPortName(std::string_view text) {
  return text.size() <= 15 && IsWord(text, IsLowerOrDigit, "-") && !text.contains("--") &&
         std::ranges::any_of(text, IsLower);
}

}  // namespace kstage
