#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "lang/cel/bounds.h"
#include "lang/cel/datum.h"
#include "lang/cel/program.h"

namespace kstage::cel {

// The state of one evaluation.
struct Frame {
  // Null while constants are folded.
  Activation* activation = nullptr;
  // The variables of macros.
  Datum* locals = nullptr;
  int64_t steps_left = kMaxSteps;

  // False once the steps have run out, and from then on.
  bool Spend(size_t steps) { return (steps_left -= static_cast<int64_t>(steps)) >= 0; }
  // Pays for a value that was just made. Gives it back, or an error if it is too large or deep.
  Datum Admit(Datum made, size_t offset);
};

// A compiled expression. Failure is a value, because `&&`, `||` and the quantifiers absorb it.
class Node {
 public:
  virtual ~Node() = default;
  virtual Datum Evaluate(Frame& frame) const = 0;
};

using NodePtr = std::unique_ptr<const Node>;

// Makes a node from a function of a Frame.
template <typename Function>
NodePtr MakeNode(Function function) {
  class Closure final : public Node {
   public:
    explicit Closure(Function function) : function_(std::move(function)) {}
    Datum Evaluate(Frame& frame) const override { return function_(frame); }

   private:
    Function function_;
  };
  return NodePtr(new Closure(std::move(function)));
}

NodePtr ConstantNode(Datum value);

// An error without a place, which the node that meets it adds.
template <typename... Args>
Datum Failed(fmt::format_string<Args...> format, Args&&... args) {
  return Datum::Failure({fmt::format(format, std::forward<Args>(args)...)});
}

// Gives an error this place unless it has one. Anything else passes through.
Datum PlaceError(const Datum& error, size_t offset);
inline Datum Placed(Datum result, size_t offset) {
  if (result.is_error()) return PlaceError(result, offset);
  return result;
}

Datum OutOfSteps();
Datum NoOverload(std::string_view function, std::span<const Datum> args);
// `value` itself if it is an error, and otherwise an error that says what was needed instead.
Datum Mismatch(const Datum& value, std::string_view needed, size_t offset);

}  // namespace kstage::cel
