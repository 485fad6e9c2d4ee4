#include <algorithm>
#include <cmath>
#include <functional>

#include "lang/gotemplate/convert.h"
#include "lang/gotemplate/library.h"
#include "lang/gotemplate/print.h"
#include "lang/text/number.h"

namespace kstage::gotemplate {
namespace {

// Unsigned arithmetic wraps around, as Go's signed arithmetic does.
template <typename Operation, uint64_t kStart>
Datum FoldIntegers(const Args& a) {
  uint64_t result = kStart;
  for (const Datum& arg : a.all)
    result = Operation()(result, static_cast<uint64_t>(ToInteger(arg)));
  return Datum::Int64(static_cast<int64_t>(result));
}

Datum Subtract(const Args& a) {
  return Datum::Int64(
      static_cast<int64_t>(static_cast<uint64_t>(ToInteger(a[0])) - ToInteger(a[1])));
}

template <typename Operation>
Datum Divide(const Args& a) {
  const __int128 divisor = ToInteger(a[1]);
  if (divisor == 0) return a.context.Fail("division by zero");
  return Datum::Int64(static_cast<int64_t>(Operation()(ToInteger(a[0]), divisor)));
}

template <typename Before, auto kRead, auto kMake>
Datum Extreme(const Args& a) {
  return kMake(kRead(std::ranges::min(a.all, Before(), kRead)));
}

// Sprig's float arithmetic is decimal, so that 0.1 + 0.2 is 0.3. Starting from the shortest
// decimal digits, quadruple precision rounds to the same double.
using Exact = __float128;

Exact ToExact(const Datum& datum, Context& context) {
  const double number = ToFloat(datum);
  if (!std::isfinite(number)) {
    context.Fail("{} is not a finite number", number);
    return 1;
  }
  std::string text = lang::FormatDouble(number, -4);
  const size_t mark = text.find('e');
  int exponent = *lang::ParseInteger<int>(text.substr(mark + 1));
  text.resize(mark);
  if (const size_t point = text.find('.'); point != std::string::npos) {
    exponent -= static_cast<int>(text.erase(point, 1).size() - point);
  }
  Exact scale = 1;
  for (int i = 0; i < std::abs(exponent); ++i) scale *= 10;
  const Exact digits = *lang::ParseInteger<int64_t>(text);
  return exponent < 0 ? digits / scale : digits * scale;
}

template <typename Operation>
Datum FoldDecimals(const Args& a) {
  Exact result = a.size() > 0 ? ToExact(a[0], a.context) : 0;
  for (size_t i = 1; i < a.size(); ++i) result = Operation()(result, ToExact(a[i], a.context));
  return Datum::Float(static_cast<double>(result));
}

// Each quotient is rounded to 16 decimal places.
Datum DivideDecimals(const Args& a) {
  constexpr Exact kPlaces = 1e16;
  Exact result = ToExact(a[0], a.context);
  for (const Datum& arg : a.all.subspan(1)) {
    const Exact divisor = ToExact(arg, a.context);
    if (divisor == 0) return a.context.Fail("division by zero");
    result /= divisor;
    if (result > -kPlaces && result < kPlaces) {
      result = static_cast<__int128>(result * kPlaces + (result < 0 ? -0.5 : 0.5)) / kPlaces;
    }
  }
  return Datum::Float(static_cast<double>(result));
}

Datum Round(const Args& a) {
  const double scale = std::pow(10, a[1].number());
  const double scaled = ToFloat(a[0]) * scale;
  const bool up = scaled - std::trunc(scaled) >= (a.size() > 2 ? a[2].number() : 0.5);
  return Datum::Float((up ? std::ceil(scaled) : std::floor(scaled)) / scale);
}

Datum Steps(__int128 start, __int128 stop, int64_t step, Context& context) {
  std::vector<Datum> items;
  for (__int128 i = start; step != 0 && (step > 0 ? i < stop : i > stop) && context.Spend(2);
       i += step) {
    items.push_back(Datum::Int(static_cast<int64_t>(i)));
  }
  return context.List(items, Datum::Flavor::kInts);
}

Datum Sequence(const Args& a) {
  if (a.size() == 0 || a.size() > 3) return Datum::View("");
  const __int128 first = a.size() > 1 ? a[0].integer() : 1;
  const __int128 last = a.all.back().integer();
  const int direction = last < first ? -1 : 1;
  const Datum numbers =
      Steps(first, last + direction, a.size() == 3 ? a[1].integer() : direction, a.context);
  const std::string bracketed = ToText(numbers, a.context);
  return a.context.failed() ? Datum() : a.String(bracketed.substr(1, bracketed.size() - 2));
}

constexpr Function kNumberFunctions[] = {
    {"atoi", "s",
     [](const Args& a) { return Datum::Int(lang::ParseInteger<int64_t>(a[0].str()).value_or(0)); }},
    {"int", "a", [](const Args& a) { return Datum::Int(ToInteger(a[0])); }},
    {"int64", "a", [](const Args& a) { return Datum::Int64(ToInteger(a[0])); }},
    {"float64", "a", [](const Args& a) { return Datum::Float(ToFloat(a[0])); }},
    {"toDecimal", "a",
     [](const Args& a) {
       return Datum::Int64(lang::ParseInteger<int64_t>(ToText(a[0], a.context), 8).value_or(0));
     }},
    {"seq", "i*", Sequence},
    {"until", "i",
     [](const Args& a) {
       return Steps(0, a[0].integer(), a[0].integer() < 0 ? -1 : 1, a.context);
     }},
    {"untilStep", "iii",
     [](const Args& a) {
       return Steps(a[0].integer(), a[1].integer(), a[2].integer(), a.context);
     }},
    {"add", "a*", FoldIntegers<std::plus<>, 0>},
    {"add1", "a", FoldIntegers<std::plus<>, 1>},
    {"mul", "aa*", FoldIntegers<std::multiplies<>, 1>},
    {"sub", "aa", Subtract},
    {"div", "aa", Divide<std::divides<>>},
    {"mod", "aa", Divide<std::modulus<>>},
    {"addf", "a*", FoldDecimals<std::plus<>>},
    {"add1f", "a",
     [](const Args& a) { return Datum::Float(static_cast<double>(ToExact(a[0], a.context) + 1)); }},
    {"subf", "aa*", FoldDecimals<std::minus<>>},
    {"mulf", "aa*", FoldDecimals<std::multiplies<>>},
    {"divf", "aa*", DivideDecimals},
    {"max", "aa*", Extreme<std::greater<>, ToInteger, Datum::Int64>},
    {"biggest", "aa*", Extreme<std::greater<>, ToInteger, Datum::Int64>},
    {"min", "aa*", Extreme<std::less<>, ToInteger, Datum::Int64>},
    {"maxf", "aa*", Extreme<std::greater<>, ToFloat, Datum::Float>},
    {"minf", "aa*", Extreme<std::less<>, ToFloat, Datum::Float>},
    {"ceil", "a", [](const Args& a) { return Datum::Float(std::ceil(ToFloat(a[0]))); }},
    {"floor", "a", [](const Args& a) { return Datum::Float(std::floor(ToFloat(a[0]))); }},
    {"round", "aif?", Round},
};

constexpr Function kNumberMethods[] = {
    {"String", "n", [](const Args& a) { return a.String(ToText(a[0], a.context)); }},
    {"Float64", "n", [](const Args& a) { return Datum::Float(a[0].number()); }},
    {"Int64", "n",
     [](const Args& a) {
       return a[0].is_integer() ? Datum::Int64(a[0].integer())
                                : a.context.Fail("{} is not an integer", a[0].number());
     }},
};

}  // namespace

FunctionTable NumberFunctions() { return kNumberFunctions; }
FunctionTable NumberMethods() { return kNumberMethods; }

}  // namespace kstage::gotemplate
