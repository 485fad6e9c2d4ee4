#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace kstage::lang {

// All of `text`, with an optional sign. Nothing if it is out of range.
template <typename Integer>
std::optional<Integer> ParseInteger(std::string_view text, int base = 10) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Integer value = 0;
  const char* begin = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(begin, begin + text.size(), value, base);
  if (error != std::errc() || end != begin + text.size()) return std::nullopt;
  return value;
}

// Also "inf", "infinity", "nan" and hexadecimal. Nothing if it is too large.
std::optional<double> ParseDouble(std::string_view text);

// The fewest digits that read back exactly, with an exponent below 1e-4 and from 10^`exponent_from`
// on. Infinities are "+Inf" and "-Inf".
std::string FormatDouble(double value, int exponent_from);

}  // namespace kstage::lang
