#include <algorithm>
#include <array>

#include "lang/cel/arithmetic.h"
#include "lang/cel/comparison.h"
#include "lang/cel/compiler.h"

namespace kstage::cel {
namespace {

using Operation = Datum (*)(const Datum&, const Datum&);

Datum Equal(const Datum& a, const Datum& b) { return Datum::Bool(a == b); }
Datum NotEqual(const Datum& a, const Datum& b) { return Datum::Bool(a != b); }

template <bool (*kHolds)(std::partial_ordering)>
Datum Ordered(const Datum& a, const Datum& b) {
  if (const auto order = Compare(a, b)) return Datum::Bool(kHolds(*order));
  return Failed("cannot compare {} with {}", a.type_name(), b.type_name());
}

Datum In(const Datum& a, const Datum& b) {
  if (b.is_list() || b.is_map()) return Datum::Bool(b.Contains(a));
  return NoOverload("in", std::array{a, b});
}

constexpr std::pair<Expr::Kind, Operation> kOperations[] = {
    {Expr::Kind::kEqual, Equal},
    {Expr::Kind::kNotEqual, NotEqual},
    {Expr::Kind::kLess, Ordered<std::is_lt>},
    {Expr::Kind::kLessOrEqual, Ordered<std::is_lteq>},
    {Expr::Kind::kGreater, Ordered<std::is_gt>},
    {Expr::Kind::kGreaterOrEqual, Ordered<std::is_gteq>},
    {Expr::Kind::kIn, In},
    {Expr::Kind::kAdd, Add},
    {Expr::Kind::kSubtract, Subtract},
    {Expr::Kind::kMultiply, Multiply},
    {Expr::Kind::kDivide, Divide},
    {Expr::Kind::kModulo, Modulo},
};

// A map is searched, not walked, by `in`.
size_t Cost(Expr::Kind kind, const Datum& a, const Datum& b) {
  return kind == Expr::Kind::kIn && b.is_map() ? 1 : a.weight() + b.weight();
}

Operation OperationOf(Expr::Kind kind) {
  return std::ranges::find(kOperations, kind, &std::pair<Expr::Kind, Operation>::first)->second;
}

Datum AskSize(Frame& frame, size_t slot, std::optional<int64_t> pivot, size_t offset) {
  const Result<size_t> size = frame.activation->SizeOf(slot, pivot);
  return size ? Datum::Int(static_cast<int64_t>(*size))
              : Datum::Failure({size.error().message, offset});
}

}  // namespace

Compiled Compiler::Logical(const Expr& expr) {
  std::vector<std::pair<NodePtr, size_t>> operands;
  operands.reserve(expr.operands.size());
  for (const Expr& operand : expr.operands)
    operands.emplace_back(Compile(operand).node, operand.begin);
  const bool decisive = expr.kind == Expr::Kind::kOr;
  return {MakeNode([operands = std::move(operands), decisive](Frame& frame) {
    Datum undecided = Datum::Bool(!decisive);
    for (const auto& [node, offset] : operands) {
      Datum value = node->Evaluate(frame);
      if (value.is_bool()) {
        if (value.boolean() == decisive) return value;
      } else if (!undecided.is_error()) {
        undecided = Mismatch(value, "a bool", offset);
      }
    }
    return undecided;
  })};
}

Compiled Compiler::Conditional(const Expr& expr) {
  NodePtr condition = Compile(expr.operands[0]).node;
  Compiled then = Compile(expr.operands[1]);
  Compiled otherwise = Compile(expr.operands[2]);
  NodePtr node = MakeNode([condition = std::move(condition), then = std::move(then.node),
                           otherwise = std::move(otherwise.node), at = expr.begin](Frame& frame) {
    const Datum choice = condition->Evaluate(frame);
    if (!choice.is_bool()) return Mismatch(choice, "a bool", at);
    return (choice.boolean() ? then : otherwise)->Evaluate(frame);
  });
  return {std::move(node), then.shape == otherwise.shape ? then.shape : Shape()};
}

Compiled Compiler::Unary(const Expr& expr) {
  NodePtr operand = Compile(expr.operands[0]).node;
  const bool is_not = expr.kind == Expr::Kind::kNot;
  return {MakeNode([operand = std::move(operand), is_not, at = expr.offset](Frame& frame) {
    Datum value = operand->Evaluate(frame);
    if (value.is_error()) return value;
    if (!is_not) return Placed(Negate(value), at);
    return value.is_bool() ? Datum::Bool(!value.boolean()) : Mismatch(value, "a bool", at);
  })};
}

std::optional<size_t> Compiler::CountedSlot(const Expr& expr) {
  const bool calls = expr.kind == Expr::Kind::kCall || expr.kind == Expr::Kind::kMethod;
  if (!calls || expr.name != "size" || expr.operands.size() != 1) return std::nullopt;
  const std::optional<std::string> name = QualifiedName(expr.operands[0]);
  if (!name) return std::nullopt;
  const auto variable = std::ranges::find(environment_.variables, *name, &Variable::name);
  if (variable == environment_.variables.end() || !variable->is_counted) return std::nullopt;
  const size_t slot = variable - environment_.variables.begin();
  NoteRead(slot);
  return slot;
}

std::optional<Compiled> Compiler::Count(const Expr& expr) {
  const std::optional<size_t> slot = CountedSlot(expr);
  if (!slot) return std::nullopt;
  return Compiled{MakeNode([slot = *slot, at = expr.operands[0].begin](Frame& frame) {
    return AskSize(frame, slot, std::nullopt, at);
  })};
}

std::optional<Compiled> Compiler::CountComparison(const Expr& expr) {
  if (expr.kind < Expr::Kind::kEqual || expr.kind > Expr::Kind::kGreaterOrEqual)
    return std::nullopt;
  const size_t side = CountedSlot(expr.operands[0]) ? 0 : 1;
  const std::optional<size_t> slot = CountedSlot(expr.operands[side]);
  if (!slot) return std::nullopt;
  return Compiled{MakeNode([slot = *slot, side, other = Compile(expr.operands[1 - side]).node,
                            operation = OperationOf(expr.kind), at = expr.offset,
                            size_at = expr.operands[side].operands[0].begin](Frame& frame) {
    std::array<Datum, 2> sides;
    const Datum& pivot = sides[1 - side] = other->Evaluate(frame);
    const bool is_int = pivot.is(Datum::Kind::kInt);
    sides[side] =
        AskSize(frame, slot, is_int ? std::optional(pivot.integer()) : std::nullopt, size_at);
    const auto* error = std::ranges::find_if(sides, &Datum::is_error);
    return error != sides.end() ? *error : Placed(operation(sides[0], sides[1]), at);
  })};
}

Compiled Compiler::Binary(const Expr& expr) {
  if (auto comparison = CountComparison(expr)) return *std::move(comparison);
  Compiled left = Compile(expr.operands[0]);
  Compiled right = Compile(expr.operands[1]);
  const Operation operation = OperationOf(expr.kind);
  NodePtr node = MakeNode([left = std::move(left.node), right = std::move(right.node), operation,
                           kind = expr.kind, at = expr.offset](Frame& frame) {
    Datum a = left->Evaluate(frame);
    if (a.is_error()) return a;
    Datum b = right->Evaluate(frame);
    if (b.is_error()) return b;
    return Placed(frame.Spend(Cost(kind, a, b)) ? operation(a, b) : OutOfSteps(), at);
  });
  if (left.constant && right.constant) return Fold(std::move(node));
  const bool joins_alike = expr.kind == Expr::Kind::kAdd && left.shape.IsList() &&
                           left.shape.Element() == right.shape.Element();
  return {std::move(node), joins_alike ? left.shape : Shape()};
}

}  // namespace kstage::cel
