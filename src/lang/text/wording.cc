#include "lang/text/wording.h"

#include <cstdint>

#include "base/text.h"

namespace kstage::lang {

std::string DidYouMean(std::string_view word, std::span<const std::string_view> candidates) {
  const auto closest = ClosestWord(word, candidates);
  return closest ? "; did you mean " + Excerpt(*closest) + "?" : "";
}

std::string CountOfArguments(size_t min, size_t max) {
  std::string count = std::to_string(min) + (min == 1 ? " argument" : " arguments");
  if (min == max) return count;
  if (max == SIZE_MAX) return "at least " + count;
  return std::to_string(min) + " to " + std::to_string(max) + " arguments";
}

std::string Excerpt(std::string_view text) {
  constexpr size_t kLongest = 100;
  return '"' + Printable(text.substr(0, kLongest)) + (text.size() > kLongest ? "...\"" : "\"");
}

}  // namespace kstage::lang
