#include "kube/quantity.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <optional>
#include <ranges>

namespace kstage {
namespace {

using Wide = __int128;

constexpr Wide Pow10(int exponent) {
  Wide result = 1;
  for (int i = 0; i < exponent; ++i) result *= 10;
  return result;
}

constexpr Wide kNanosPerUnit = Pow10(9);
// The sum of two such numbers still fits.
constexpr Wide kMaxNanos = Pow10(37);
constexpr Wide kMaxInt64 = std::numeric_limits<int64_t>::max();

// From 1e-9, in steps of a thousand.
constexpr std::array<std::string_view, 10> kDecimalSuffixes = {"n", "u", "m", "",  "k",
                                                               "M", "G", "T", "P", "E"};
constexpr std::array<std::string_view, 7> kBinarySuffixes = {"",   "Ki", "Mi", "Gi",
                                                             "Ti", "Pi", "Ei"};

struct Suffix {
  Quantity::Format format = Quantity::Format::kDecimalSi;
  int64_t power_of_ten = 0;
  int power_of_1024 = 0;
};

std::optional<Suffix> ParseSuffix(std::string_view text) {
  if (const auto* it = std::ranges::find(kDecimalSuffixes, text); it != kDecimalSuffixes.end()) {
    return Suffix{.power_of_ten = 3 * (it - kDecimalSuffixes.begin()) - 9};
  }
  if (const auto* it = std::ranges::find(kBinarySuffixes, text); it != kBinarySuffixes.end()) {
    return Suffix{.format = Quantity::Format::kBinarySi,
                  .power_of_1024 = static_cast<int>(it - kBinarySuffixes.begin())};
  }
  if (text[0] != 'e' && text[0] != 'E') return std::nullopt;
  text.remove_prefix(text.substr(1).starts_with('+') && !text.contains('-') ? 2 : 1);
  int32_t exponent = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), exponent);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return Suffix{.format = Quantity::Format::kDecimalExponent, .power_of_ten = exponent};
}

void MultiplyBy1024(std::string& digits) {
  int carry = 0;
  for (char& digit : std::views::reverse(digits)) {
    carry += (digit - '0') * 1024;
    digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

// digits * 10^exponent, rounded up.
Wide Scale(std::string_view digits, int64_t exponent) {
  const size_t dropped = exponent < 0 ? std::min<size_t>(-exponent, digits.size()) : 0;
  Wide result = 0;
  for (const char digit : digits.substr(0, digits.size() - dropped)) {
    result = std::min(result * 10 + (digit - '0'), kMaxNanos);
  }
  if (digits.find_first_not_of('0', digits.size() - dropped) != std::string_view::npos) ++result;
  for (; exponent > 0 && result != 0 && result < kMaxNanos; --exponent) result *= 10;
  return std::min(result, kMaxNanos);
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

int64_t DivideAwayFromZero(Wide nanos, Wide unit) {
  const Wide rounded = (nanos + (nanos < 0 ? 1 - unit : unit - 1)) / unit;
  return static_cast<int64_t>(std::clamp(rounded, -kMaxInt64 - 1, kMaxInt64));
}

}  // namespace

Result<Quantity> Quantity::Parse(std::string_view text) {
  std::string_view rest = text;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  std::string digits(TakeDigits(rest));
  std::string_view fraction;
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    fraction = TakeDigits(rest);
    digits += fraction;
  }
  const std::optional<Suffix> suffix = ParseSuffix(rest);
  if (digits.empty() || !suffix) {
    return Fail("{:?} is not a quantity, such as 250m, 2 or 1Gi", text);
  }

  for (int i = 0; i < suffix->power_of_1024; ++i) MultiplyBy1024(digits);
  Quantity result;
  result.format_ = suffix->format;
  result.nanos_ = Scale(digits, suffix->power_of_ten + 9 - std::ssize(fraction));
  if (result.format_ == Format::kBinarySi) {
    result.nanos_ = std::min(result.nanos_, kMaxInt64 * kNanosPerUnit);
    if (result.nanos_ > 0 && result.nanos_ < kNanosPerUnit) result.format_ = Format::kDecimalSi;
  }
  return negative ? -result : result;
}

Result<Quantity> Quantity::FromValue(const Value& value) {
  if (value.is_string()) return Parse(value.str());
  if (value.is_int()) return FromInt(value.integer());
  if (value.is_double()) return FromDouble(value.number());
  return Fail("expected a quantity, found {}", value.type_name());
}

Quantity Quantity::FromInt(int64_t units, Format format) {
  Quantity result;
  result.nanos_ = units * kNanosPerUnit;
  result.format_ = format;
  return result;
}

Quantity Quantity::FromDouble(double units, Format format) {
  // Through the shortest decimal text, so that 0.1 is 100m and not a nano more. NaN gives zero.
  Quantity result = Parse(fmt::format("{}", std::clamp(units, -1e30, 1e30))).value_or(Quantity());
  result.format_ = format;
  return result;
}

std::string Quantity::ToString() const {
  if (nanos_ == 0) return "0";
  Wide mantissa = nanos_;
  if (format_ == Format::kBinarySi && nanos_ % kNanosPerUnit == 0 &&
      std::max(nanos_, -nanos_) >= 1024 * kNanosPerUnit) {
    size_t step = 0;
    for (mantissa /= kNanosPerUnit; mantissa % 1024 == 0 && step + 1 < kBinarySuffixes.size();) {
      mantissa /= 1024;
      ++step;
    }
    return fmt::format("{}{}", mantissa, kBinarySuffixes[step]);
  }
  const bool exponent = format_ == Format::kDecimalExponent;
  int step = 0;
  for (; mantissa % 1000 == 0 && (exponent || step + 1 < std::ssize(kDecimalSuffixes)); ++step) {
    mantissa /= 1000;
  }
  if (exponent && step != 3) return fmt::format("{}e{}", mantissa, 3 * step - 9);
  return fmt::format("{}{}", mantissa, kDecimalSuffixes[step]);
}

double Quantity::ToDouble() const {
  return static_cast<double>(static_cast<long double>(nanos_) / 1e9L);
}

int64_t Quantity::ToInt() const { return DivideAwayFromZero(nanos_, kNanosPerUnit); }

int64_t Quantity::ToMilli() const { return DivideAwayFromZero(nanos_, kNanosPerUnit / 1000); }

Quantity Quantity::operator+(const Quantity& other) const {
  Quantity result;
  result.nanos_ = std::clamp(nanos_ + other.nanos_, -kMaxNanos, kMaxNanos);
  result.format_ = is_zero() ? other.format_ : format_;
  return result;
}

Quantity Quantity::operator-(const Quantity& other) const { return *this + -other; }

Quantity Quantity::operator-() const {
  Quantity result = *this;
  result.nanos_ = -nanos_;
  return result;
}

}  // namespace kstage
