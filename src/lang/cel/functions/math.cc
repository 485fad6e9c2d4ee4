#include <algorithm>
#include <cmath>
#include <functional>

#include "lang/cel/arithmetic.h"
#include "lang/cel/library.h"

namespace kstage::cel {
namespace {

using enum Function::Traits;

uint64_t Bits(const Datum& integer) {
  return static_cast<uint64_t>(integer.integer()) | integer.unsigned_integer();
}

// An integer of the same kind as `model`.
Datum Like(const Datum& model, uint64_t bits) {
  return model.is(Datum::Kind::kInt) ? Datum::Int(static_cast<int64_t>(bits)) : Datum::Uint(bits);
}

template <bool kGreatest>
Datum ExtremeNumber(const Args& a) {
  const std::vector<Datum> items =
      a[0].is_list() ? a[0].Elements() : std::vector(a.all.begin(), a.all.end());
  if (!std::ranges::all_of(items, &Datum::is_number)) return Failed("expected only numbers");
  return Extreme(items, kGreatest);
}

Datum Abs(const Args& a) { return std::signbit(a[0].number()) ? Negate(a[0]) : a[0]; }

Datum Sign(const Args& a) {
  const double number = a[0].number();
  const int sign = number > 0 ? 1 : number < 0 ? -1 : 0;
  if (!a[0].is(Datum::Kind::kDouble)) return Like(a[0], sign);
  return std::isnan(number) ? a[0] : Datum::Double(sign);
}

template <typename Operation>
Datum Bitwise(const Args& a) {
  return Like(a[0], Operation()(Bits(a[0]), Bits(a[1])));
}

Datum BitNot(const Args& a) { return Like(a[0], ~Bits(a[0])); }

template <bool kLeft>
Datum Shift(const Args& a) {
  const int64_t by = a[1].integer();
  if (by < 0) return Failed("cannot shift by a negative number");
  if (by >= 64) return Like(a[0], 0);
  return Like(a[0], kLeft ? Bits(a[0]) << by : Bits(a[0]) >> by);
}

constexpr Function kMathFunctions[] = {
    {"math.greatest", kGlobal, "n*", ExtremeNumber<true>},
    {"math.greatest", kGlobal, "l", ExtremeNumber<true>},
    {"math.least", kGlobal, "n*", ExtremeNumber<false>},
    {"math.least", kGlobal, "l", ExtremeNumber<false>},
    {"math.ceil", kGlobal, "d",
     [](const Args& a) { return Datum::Double(std::ceil(a[0].number())); }},
    {"math.floor", kGlobal, "d",
     [](const Args& a) { return Datum::Double(std::floor(a[0].number())); }},
    {"math.round", kGlobal, "d",
     [](const Args& a) { return Datum::Double(std::round(a[0].number())); }},
    {"math.trunc", kGlobal, "d",
     [](const Args& a) { return Datum::Double(std::trunc(a[0].number())); }},
    {"math.sqrt", kGlobal, "n",
     [](const Args& a) { return Datum::Double(std::sqrt(a[0].number())); }},
    {"math.isNaN", kGlobal, "d",
     [](const Args& a) { return Datum::Bool(std::isnan(a[0].number())); }},
    {"math.isInf", kGlobal, "d",
     [](const Args& a) { return Datum::Bool(std::isinf(a[0].number())); }},
    {"math.isFinite", kGlobal, "d",
     [](const Args& a) { return Datum::Bool(std::isfinite(a[0].number())); }},
    {"math.abs", kGlobal, "n", Abs},
    {"math.sign", kGlobal, "n", Sign},
    {"math.bitAnd", kGlobal, "ii", Bitwise<std::bit_and<>>},
    {"math.bitAnd", kGlobal, "uu", Bitwise<std::bit_and<>>},
    {"math.bitOr", kGlobal, "ii", Bitwise<std::bit_or<>>},
    {"math.bitOr", kGlobal, "uu", Bitwise<std::bit_or<>>},
    {"math.bitXor", kGlobal, "ii", Bitwise<std::bit_xor<>>},
    {"math.bitXor", kGlobal, "uu", Bitwise<std::bit_xor<>>},
    {"math.bitNot", kGlobal, "i", BitNot},
    {"math.bitNot", kGlobal, "u", BitNot},
    {"math.bitShiftLeft", kGlobal, "ii", Shift<true>},
    {"math.bitShiftLeft", kGlobal, "ui", Shift<true>},
    {"math.bitShiftRight", kGlobal, "ii", Shift<false>},
    {"math.bitShiftRight", kGlobal, "ui", Shift<false>},
};

}  // namespace

FunctionTable MathFunctions() { return kMathFunctions; }

}  // namespace kstage::cel
