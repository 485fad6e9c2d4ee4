// The constructs that bind variables.

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "lang/cel/compiler.h"
#include "lang/cel/library.h"

namespace kstage::cel {

// One way to write a loop: range.name(variables..., [condition], [result]).
struct LoopForm {
  enum class Yield { kAll, kAny, kOne, kElements, kList, kMap, kMergedMaps, kSortedElements };

  std::string_view name;
  size_t variables;
  bool has_condition;
  bool has_result;
  Yield yield;

  size_t operand_count() const {
    return 1 + variables + (has_condition ? 1 : 0) + (has_result ? 1 : 0);
  }
};

namespace {

using Yield = LoopForm::Yield;

constexpr LoopForm kLoopForms[] = {
    {"all", 1, true, false, Yield::kAll},
    {"all", 2, true, false, Yield::kAll},
    {"exists", 1, true, false, Yield::kAny},
    {"exists", 2, true, false, Yield::kAny},
    {"exists_one", 1, true, false, Yield::kOne},
    {"exists_one", 2, true, false, Yield::kOne},
    {"existsOne", 1, true, false, Yield::kOne},
    {"existsOne", 2, true, false, Yield::kOne},
    {"filter", 1, true, false, Yield::kElements},
    {"map", 1, false, true, Yield::kList},
    {"map", 1, true, true, Yield::kList},
    {"transformList", 2, false, true, Yield::kList},
    {"transformList", 2, true, true, Yield::kList},
    {"transformMap", 2, false, true, Yield::kMap},
    {"transformMap", 2, true, true, Yield::kMap},
    {"transformMapEntry", 2, false, true, Yield::kMergedMaps},
    {"transformMapEntry", 2, true, true, Yield::kMergedMaps},
    {"sortBy", 1, false, true, Yield::kSortedElements},
};

// Gives a loop's variables their values, round by round.
class Rounds {
 public:
  Rounds(const Datum& range, size_t variables)
      : range_(range),
        entries_(range.Entries()),
        count_(range.is_list() ? range.size() : entries_.size()),
        two_(variables == 2) {}

  bool Next(Datum* variables) {
    if (next_ == count_) return false;
    if (range_.is_list()) {
      if (two_) variables[0] = Datum::Int(static_cast<int64_t>(next_));
      variables[two_ ? 1 : 0] = range_.item(next_);
    } else {
      variables[0] = entries_[next_].first;
      if (two_) variables[1] = entries_[next_].second;
    }
    ++next_;
    return true;
  }

 private:
  const Datum& range_;
  std::vector<Datum::Entry> entries_;
  size_t count_;
  bool two_;
  size_t next_ = 0;
};

Datum MergeMaps(std::span<const Datum> maps, size_t offset) {
  std::vector<Datum::Entry> entries;
  for (const Datum& map : maps) {
    if (!map.is_map()) return Mismatch(map, "a map", offset);
    for (Datum::Entry& entry : map.Entries()) entries.push_back(std::move(entry));
  }
  return Datum::Map(std::move(entries));
}

Datum Zip(std::span<const Datum> keys, std::span<const Datum> values) {
  std::vector<Datum::Entry> entries;
  entries.reserve(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) entries.emplace_back(keys[i], values[i]);
  return Datum::Map(std::move(entries));
}

struct Loop {
  const LoopForm* form;
  size_t offset;
  NodePtr range;
  size_t first_variable = 0;
  NodePtr condition;
  NodePtr result;
  size_t steps_per_round = 0;

  Datum operator()(Frame& frame) const {
    const Datum over = range->Evaluate(frame);
    if (!over.is_list() && !over.is_map()) return Mismatch(over, "a list or a map", offset);
    if (over.is_map() && !frame.Spend(over.weight())) return Placed(OutOfSteps(), offset);
    Rounds rounds(over, form->variables);
    if (form->yield == Yield::kAll || form->yield == Yield::kAny) return Quantify(rounds, frame);
    return frame.Admit(Collect(rounds, frame), offset);
  }

  // As with `&&` and `||`, a decisive round wins over errors in others.
  Datum Quantify(Rounds& rounds, Frame& frame) const {
    const bool decisive = form->yield == Yield::kAny;
    Datum undecided = Datum::Bool(!decisive);
    while (rounds.Next(frame.locals + first_variable)) {
      if (!frame.Spend(steps_per_round)) return Placed(OutOfSteps(), offset);
      Datum verdict = condition->Evaluate(frame);
      if (verdict.is_bool()) {
        if (verdict.boolean() == decisive) return verdict;
      } else if (!undecided.is_error()) {
        undecided = Mismatch(verdict, "a bool", offset);
      }
    }
    return undecided;
  }

  Datum Collect(Rounds& rounds, Frame& frame) const {
    absl::InlinedVector<Datum, 8> elements;
    absl::InlinedVector<Datum, 8> results;
    while (rounds.Next(frame.locals + first_variable)) {
      if (!frame.Spend(steps_per_round)) return OutOfSteps();
      if (condition) {
        const Datum verdict = condition->Evaluate(frame);
        if (!verdict.is_bool()) return Mismatch(verdict, "a bool", offset);
        if (!verdict.boolean()) continue;
      }
      if (form->yield != Yield::kList) elements.push_back(frame.locals[first_variable]);
      if (result && results.emplace_back(result->Evaluate(frame)).is_error()) return results.back();
    }
    switch (form->yield) {
      case Yield::kOne:
        return Datum::Bool(elements.size() == 1);
      case Yield::kElements:
        return Datum::ListFrom(elements);
      case Yield::kMap:
        return Zip(elements, results);
      case Yield::kMergedMaps:
        return MergeMaps(results, offset);
      case Yield::kSortedElements:
        return SortByKeys(elements, results);
      default:
        return Datum::ListFrom(results);
    }
  }
};

}  // namespace

std::vector<std::string_view> Compiler::MacroNames() {
  std::vector<std::string_view> names = {"has",        "cel.bind", "optMap",
                                         "optFlatMap", "or",       "orValue"};
  for (const LoopForm& form : kLoopForms) names.push_back(form.name);
  return names;
}

std::optional<Compiled> Compiler::Macro(const Expr& expr) {
  if (expr.kind == Expr::Kind::kCall) {
    if (expr.name == "has") return Has(expr);
    return std::nullopt;
  }
  const size_t count = expr.operands.size();
  if (expr.name == "bind" && count == 4 && QualifiedName(expr.operands[0]) == "cel")
    return Bind(expr);
  if ((expr.name == "optMap" || expr.name == "optFlatMap") && count == 3) return OptionalMap(expr);
  if ((expr.name == "or" || expr.name == "orValue") && count == 2) return OptionalOr(expr);
  for (const LoopForm& form : kLoopForms) {
    if (form.name == expr.name && form.operand_count() == count) return Comprehension(expr, form);
  }
  return std::nullopt;
}

size_t Compiler::Declare(const Expr& name, Shape shape) {
  if (name.kind != Expr::Kind::kIdentifier || name.name.starts_with('.')) {
    Reject(name.begin, "expected the name of a new variable");
  }
  locals_.push_back({name.name, shape});
  program_.local_count_ = std::max(program_.local_count_, locals_.size());
  return locals_.size() - 1;
}

Compiled Compiler::Comprehension(const Expr& expr, const LoopForm& form) {
  auto operand = expr.operands.begin();
  Compiled range = Compile(*operand++);
  Loop loop{&form, expr.offset, std::move(range.node), locals_.size()};
  const Shape element =
      range.shape.IsList() || form.variables == 2 ? range.shape.Element() : Shape();
  if (form.variables == 2) Declare(*operand++, {});
  Declare(*operand++, element);

  const size_t nodes_before = node_count_;
  Shape shape;
  if (form.yield == Yield::kElements || form.yield == Yield::kSortedElements)
    shape = element.InList();
  if (form.has_condition) loop.condition = Compile(*operand++).node;
  if (form.has_result) {
    Compiled result = Compile(*operand);
    loop.result = std::move(result.node);
    if (form.yield == Yield::kList) shape = result.shape.InList();
  }
  loop.steps_per_round = node_count_ - nodes_before;
  locals_.resize(loop.first_variable);
  return {MakeNode(std::move(loop)), shape};
}

Compiled Compiler::Bind(const Expr& expr) {
  Compiled value = Compile(expr.operands[2]);
  const size_t place = Declare(expr.operands[1], value.shape);
  Compiled body = Compile(expr.operands[3]);
  locals_.pop_back();
  // An error is bound like any value, so it matters only if the body reads it.
  NodePtr node =
      MakeNode([value = std::move(value.node), body = std::move(body.node), place](Frame& frame) {
        frame.locals[place] = value->Evaluate(frame);
        return body->Evaluate(frame);
      });
  return {std::move(node), body.shape};
}

Compiled Compiler::OptionalMap(const Expr& expr) {
  Compiled source = Compile(expr.operands[0]);
  const size_t place = Declare(expr.operands[1], source.shape);
  Compiled body = Compile(expr.operands[2]);
  locals_.pop_back();
  NodePtr node = MakeNode([source = std::move(source.node), body = std::move(body.node), place,
                           flat = expr.name == "optFlatMap", at = expr.offset](Frame& frame) {
    Datum optional = source->Evaluate(frame);
    if (!optional.is(Datum::Kind::kOptional)) return Mismatch(optional, "an optional", at);
    if (optional.held() == nullptr) return optional;
    frame.locals[place] = *optional.held();
    Datum result = body->Evaluate(frame);
    if (!flat && !result.is_error()) return frame.Admit(Datum::Some(std::move(result)), at);
    return result.is(Datum::Kind::kOptional) ? result : Mismatch(result, "an optional", at);
  });
  return {std::move(node), body.shape};
}

Compiled Compiler::OptionalOr(const Expr& expr) {
  Compiled first = Compile(expr.operands[0]);
  Compiled second = Compile(expr.operands[1]);
  NodePtr node = MakeNode([first = std::move(first.node), second = std::move(second.node),
                           unwrap = expr.name == "orValue", at = expr.offset](Frame& frame) {
    const Datum optional = first->Evaluate(frame);
    if (!optional.is(Datum::Kind::kOptional)) return Mismatch(optional, "an optional", at);
    if (optional.held() == nullptr) return second->Evaluate(frame);
    return unwrap ? *optional.held() : optional;
  });
  return {std::move(node), first.shape == second.shape ? first.shape : Shape()};
}

}  // namespace kstage::cel
