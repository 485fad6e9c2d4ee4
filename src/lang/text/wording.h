#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

// Pieces of the messages that the languages share.
namespace kstage::lang {

// `; did you mean "x"?`, or nothing if no candidate is close.
std::string DidYouMean(std::string_view word, std::span<const std::string_view> candidates);

// "1 argument", "2 to 3 arguments", or "at least 1 argument" if `max` is SIZE_MAX.
std::string CountOfArguments(size_t min, size_t max);

// In quotes, printable, and cut short if it is long.
std::string Excerpt(std::string_view text);

}  // namespace kstage::lang
