#include "lang/text/number.h"

#include <cerrno>
#include <cmath>
#include <cstdlib>

namespace kstage::lang {

std::optional<double> ParseDouble(std::string_view text) {
  if (text.empty() || text.front() <= ' ') return std::nullopt;
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const double value = std::strtod(terminated.c_str(), &end);
  if (end != terminated.c_str() + terminated.size()) return std::nullopt;
  if (errno == ERANGE && std::isinf(value)) return std::nullopt;
  return value;
}

std::string FormatDouble(double value, int exponent_from) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
  char buffer[32];
  char* end = std::to_chars(buffer, std::end(buffer), value, std::chars_format::scientific).ptr;
  const std::string_view scientific(buffer, end);
  const size_t mark = scientific.find('e');
  const int exponent = ParseInteger<int>(scientific.substr(mark + 1)).value_or(0);
  if (exponent < -4 || exponent >= exponent_from) return std::string(scientific);

  std::string digits(scientific.substr(0, mark));
  std::erase_if(digits, [](char c) { return c == '-' || c == '.'; });
  const std::string sign = std::signbit(value) ? "-" : "";
  if (exponent < 0) return sign + "0." + std::string(-exponent - 1, '0') + digits;
  const size_t whole = static_cast<size_t>(exponent) + 1;
  if (digits.size() > whole) return sign + digits.insert(whole, ".");
  return sign + digits + std::string(whole - digits.size(), '0');
}

}  // namespace kstage::lang
