#include "lang/cel/arithmetic.h"

#include <array>
#include <cmath>

#include "lang/cel/node.h"
#include "lang/cel/timestamp.h"

namespace kstage::cel {
namespace {

using Kind = Datum::Kind;

bool Both(Kind kind, const Datum& a, const Datum& b) { return a.is(kind) && b.is(kind); }
bool SameIntegers(const Datum& a, const Datum& b) {
  return Both(Kind::kInt, a, b) || Both(Kind::kUint, a, b);
}

// An int, a uint, or the nanoseconds of a duration or a timestamp.
__int128 Wide(const Datum& datum) {
  switch (datum.kind()) {
    case Kind::kUint:
      return datum.unsigned_integer();
    case Kind::kDuration:
      return datum.duration().count();
    case Kind::kTimestamp:
      return NanosSinceEpoch(datum.timestamp());
    default:
      return datum.integer();
  }
}

Datum Overflow() { return Failed("the result is out of range"); }

Datum Narrow(Kind kind, __int128 wide) {
  if (kind == Kind::kTimestamp) {
    const auto timestamp = TimestampFromNanos(wide);
    return timestamp ? Datum::Of(*timestamp) : Overflow();
  }
  if (kind == Kind::kUint) {
    return wide >= 0 && wide <= UINT64_MAX ? Datum::Uint(static_cast<uint64_t>(wide)) : Overflow();
  }
  const auto narrow = static_cast<int64_t>(wide);
  if (narrow != wide) return Overflow();
  return kind == Kind::kInt ? Datum::Int(narrow) : Datum::Of(Duration(narrow));
}

Datum Undefined(std::string_view symbol, const Datum& a, const Datum& b) {
  return NoOverload(symbol, std::array{a, b});
}

// Cuts to thousandths. The nudge keeps 1000m * 0.7, which is just under 700 in binary, whole.
Datum Scaled(const Quantity& quantity, long double multiplier, long double divisor) {
  const long double units = quantity.ToDouble() * multiplier / divisor;
  if (!(std::abs(units) < 0x1p63L)) return Overflow();
  const long double millis = std::trunc(units * 1000 + std::copysign(1e-6L, units));
  const long double fraction = std::fmod(millis, 1000);
  const auto whole =
      Quantity::FromInt(static_cast<int64_t>((millis - fraction) / 1000), quantity.format());
  return Datum::Of(whole + *Quantity::Parse(fmt::format("{}m", static_cast<int>(fraction))));
}

Datum Concatenated(const Datum& a, const Datum& b) {
  if (a.size() == 0 || b.size() == 0) return a.size() == 0 ? b : a;
  std::vector<Datum> items = a.Elements();
  for (Datum& item : b.Elements()) items.push_back(std::move(item));
  return Datum::List(std::move(items));
}

}  // namespace

Datum Add(const Datum& a, const Datum& b) {
  if (SameIntegers(a, b)) return Narrow(a.kind(), Wide(a) + Wide(b));
  if (Both(Kind::kDouble, a, b)) return Datum::Double(a.number() + b.number());
  if (Both(Kind::kString, a, b)) return Datum::String(std::string(a.str()).append(b.str()));
  if (Both(Kind::kBytes, a, b)) return Datum::Bytes(std::string(a.str()).append(b.str()));
  if (Both(Kind::kList, a, b)) return Concatenated(a, b);
  if (Both(Kind::kQuantity, a, b)) return Datum::Of(a.quantity() + b.quantity());
  if (a.is(Kind::kDuration) && b.is(Kind::kTimestamp)) return Add(b, a);
  if (b.is(Kind::kDuration) && (a.is(Kind::kDuration) || a.is(Kind::kTimestamp))) {
    return Narrow(a.kind(), Wide(a) + Wide(b));
  }
  return Undefined("+", a, b);
}

Datum Subtract(const Datum& a, const Datum& b) {
  if (SameIntegers(a, b)) return Narrow(a.kind(), Wide(a) - Wide(b));
  if (Both(Kind::kDouble, a, b)) return Datum::Double(a.number() - b.number());
  if (Both(Kind::kQuantity, a, b)) return Datum::Of(a.quantity() - b.quantity());
  if (Both(Kind::kTimestamp, a, b)) return Narrow(Kind::kDuration, Wide(a) - Wide(b));
  if (b.is(Kind::kDuration) && (a.is(Kind::kDuration) || a.is(Kind::kTimestamp))) {
    return Narrow(a.kind(), Wide(a) - Wide(b));
  }
  return Undefined("-", a, b);
}

Datum Multiply(const Datum& a, const Datum& b) {
  if (SameIntegers(a, b)) {
    __int128 product = 0;
    if (__builtin_mul_overflow(Wide(a), Wide(b), &product)) return Overflow();
    return Narrow(a.kind(), product);
  }
  if (Both(Kind::kDouble, a, b)) return Datum::Double(a.number() * b.number());
  if (a.is(Kind::kQuantity) && b.is_number()) return Scaled(a.quantity(), b.number(), 1);
  return Undefined("*", a, b);
}

Datum Divide(const Datum& a, const Datum& b) {
  if (Both(Kind::kDouble, a, b)) return Datum::Double(a.number() / b.number());
  const bool scales = a.is(Kind::kQuantity) && b.is_number();
  if (!scales && !SameIntegers(a, b)) return Undefined("/", a, b);
  if (b.number() == 0) return Failed("division by zero");
  return scales ? Scaled(a.quantity(), 1, b.number()) : Narrow(a.kind(), Wide(a) / Wide(b));
}

Datum Modulo(const Datum& a, const Datum& b) {
  if (!SameIntegers(a, b)) return Undefined("%", a, b);
  if (b.number() == 0) return Failed("modulus by zero");
  if (a.integer() == INT64_MIN && b.integer() == -1) return Overflow();
  return Narrow(a.kind(), Wide(a) % Wide(b));
}

Datum Negate(const Datum& a) {
  if (a.is(Kind::kInt) || a.is(Kind::kDuration)) return Narrow(a.kind(), -Wide(a));
  if (a.is(Kind::kDouble)) return Datum::Double(-a.number());
  if (a.is(Kind::kQuantity)) return Datum::Of(-a.quantity());
  return NoOverload("-", {&a, 1});
}

}  // namespace kstage::cel
