#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "value/value.h"

namespace kstage {

// A Kubernetes resource quantity, exact to 1e-9. Arithmetic saturates. Comparison ignores notation.
class Quantity {
 public:
  enum class Format { kDecimalSi, kBinarySi, kDecimalExponent };

  Quantity() = default;
  static Result<Quantity> Parse(std::string_view text);
  // A string or a number, as manifests hold either.
  static Result<Quantity> FromValue(const Value& value);
  static Quantity FromInt(int64_t units, Format format = Format::kDecimalSi);
  static Quantity FromDouble(double units, Format format = Format::kDecimalSi);

  // The canonical text, as the API server writes it.
  std::string ToString() const;
  double ToDouble() const;
  // Rounded away from zero.
  int64_t ToInt() const;
  int64_t ToMilli() const;
  bool is_zero() const { return nanos_ == 0; }
  Format format() const { return format_; }

  // The result has the notation of the left operand, unless that is zero.
  Quantity operator+(const Quantity& other) const;
  Quantity operator-(const Quantity& other) const;
  Quantity operator-() const;

  bool operator==(const Quantity& other) const { return nanos_ == other.nanos_; }
  std::strong_ordering operator<=>(const Quantity& other) const { return nanos_ <=> other.nanos_; }

 private:
  __int128 nanos_ = 0;
  Format format_ = Format::kDecimalSi;
};

}  // namespace kstage
