#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "lang/cel/datum.h"

namespace kstage::cel {

// An expression as it was written: names are not resolved, and macros are still calls.
struct Expr {
  enum class Kind {
    kLiteral,
    kIdentifier,  // name
    kSelect,      // operands[0].name
    kIndex,       // operands[0][operands[1]]
    kCall,        // name(operands...)
    kMethod,      // operands[0].name(operands[1]...)
    kList,
    kMap,          // Keys and values alternate.
    kOptional,     // ?operands[0], as an item of a list or as the value of a map's entry.
    kConditional,  // operands[0] ? operands[1] : operands[2]
    kOr,           // Two or more operands.
    kAnd,          // Two or more operands.
    kNot,
    kNegate,
    kEqual,
    kNotEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kIn,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kModulo,
  };

  Kind kind = Kind::kLiteral;
  // The bytes [begin, end) of the source, and among them the operator or the name.
  size_t begin = 0;
  size_t end = 0;
  size_t offset = 0;
  // For an operator, its symbol. An identifier written `.x` keeps its dot.
  std::string name;
  Datum literal;
  // `a.?b` or `a[?b]`.
  bool optional = false;
  std::vector<Expr> operands;
  // The levels of the tree from here down. Parse keeps it small enough to recurse over.
  size_t height = 1;
};

// An error has the offset at fault.
Result<Expr> Parse(std::string_view source);

// The operands of `&&`, however they are bracketed, in order; for anything else, `expr` itself.
std::vector<const Expr*> Conjuncts(const Expr& expr);

}  // namespace kstage::cel
