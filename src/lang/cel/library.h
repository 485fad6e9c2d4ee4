#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "lang/cel/datum.h"
#include "lang/cel/node.h"
#include "lang/text/regex.h"

namespace kstage::cel {

// The arguments of one call, a method's receiver first. They fit the signature, and none is an
// error.
struct Args {
  std::span<const Datum> all;
  Frame& frame;
  // The argument that the signature marks as a regular expression.
  const lang::Regex* regex = nullptr;

  const Datum& operator[](size_t index) const { return all[index]; }
  size_t size() const { return all.size(); }
};

// One overload of a library function.
struct Function {
  enum Traits : unsigned {
    kGlobal = 1,  // f(a, b)
    kMethod = 2,  // a.f(b)
    kEither = kGlobal | kMethod,
    kImpure = 4,      // Asks the Activation.
    kSameShape = 8,   // The result has the type of the first argument.
    kItemShape = 16,  // The result has the type of that argument's items.
    kCheap = 32,      // Its work does not grow with its arguments.
    kRandom = 64,     // It asks for more than the time.
  };

  std::string_view name;
  unsigned traits;
  // A letter for each argument, and a final * if the last may repeat:
  //   a any     b bool    i int   u uint  d double    n any number  s string  r regular expression
  //   y bytes   l list    m map   o optional  D duration  T timestamp   Q quantity  P ip  C cidr
  std::string_view signature;
  Datum (*call)(const Args& args);
};

using FunctionTable = std::span<const Function>;

FunctionTable ConversionFunctions();
FunctionTable StringFunctions();
FunctionTable FormatFunctions();
FunctionTable ListFunctions();
FunctionTable MathFunctions();
FunctionTable TimeFunctions();
FunctionTable OptionalFunctions();
FunctionTable NetworkFunctions();
FunctionTable KubernetesFunctions();

// The items in the order of their keys, or an error if those cannot be ordered. It is stable.
Datum SortByKeys(std::span<const Datum> items, std::span<const Datum> keys);
// The least or the greatest, or an error if there is none or they cannot be ordered.
Datum Extreme(std::span<const Datum> items, bool greatest);

}  // namespace kstage::cel
