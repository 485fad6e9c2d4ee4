#include "lang/gotemplate/renderer.h"

#include <absl/container/fixed_array.h>

#include <algorithm>

#include "lang/gotemplate/convert.h"
#include "lang/gotemplate/print.h"
#include "lang/gotemplate/tree.h"
#include "lang/text/wording.h"

namespace kstage::gotemplate {
namespace {

using Data = absl::FixedArray<Datum, 8>;

// How a block ended. A failure breaks out of everything.
enum class Flow { kNext, kBreak, kContinue };

class Renderer {
 public:
  Renderer(const Tree& tree, Host& host, int64_t steps)
      : tree_(tree), context_(host, tree.resolver, steps) {}

  int64_t steps_spent() const { return static_cast<int64_t>(context_.steps_spent()); }

  Result<std::string> Render(const Value& dot) {
    out_.reserve(tree_.source.size());
    RunDefinition(tree_.definitions[0], Receive(dot));
    Blame(0);
    if (context_.failed()) return std::unexpected(*context_.error());
    return std::move(out_);
  }

 private:
  Datum Receive(const Value& value) {
    return tree_.changes_dicts ? Thaw(Datum::Borrow(value), context_) : Datum::Borrow(value);
  }

  // Gives a fresh error its place, and the name of the function that it came from.
  void Blame(size_t offset, std::string_view function = "") {
    std::optional<Error>& error = context_.error();
    if (!error || error->offset) return;
    error->offset = offset;
    if (!function.empty()) error->message = fmt::format("{}: {}", function, error->message);
  }

  void RunDefinition(const Definition& definition, const Datum& dot) {
    if (!context_.Spend(definition.slot_count)) return;
    Data slots(definition.slot_count);
    slots[0] = dot;
    Datum* const outer = std::exchange(slots_, slots.data());
    RunBlock(definition.body, dot);
    slots_ = outer;
  }

  Flow RunBlock(const Block& block, const Datum& dot) {
    const Context::Level level(context_);
    if (!context_.Spend(block.size())) return Flow::kBreak;
    for (const Statement& statement : block) {
      const Flow flow = Run(statement, dot);
      if (!context_.AllowsText(out_.size())) {
        Blame(statement.offset);
        return Flow::kBreak;
      }
      if (flow != Flow::kNext) return flow;
    }
    return Flow::kNext;
  }

  Flow Run(const Statement& statement, const Datum& dot) {
    using Kind = Statement::Kind;
    if (statement.kind == Kind::kText) {
      out_ += statement.text;
      return Flow::kNext;
    }
    const Datum value = Pipeline(statement.expression, dot);
    switch (statement.kind) {
      case Kind::kPrint:
        AppendText(value.is_absent() ? Datum::View("<no value>") : value, context_, out_);
        return Flow::kNext;
      case Kind::kIf:
        return RunBlock(value.truth() ? statement.body : statement.otherwise, dot);
      case Kind::kWith:
        return value.truth() ? RunBlock(statement.body, value) : RunBlock(statement.otherwise, dot);
      case Kind::kRange:
        return Range(statement, value, dot);
      case Kind::kBreak:
        return Flow::kBreak;
      case Kind::kContinue:
        return Flow::kContinue;
      case Kind::kCall:
        RunDefinition(tree_.definitions[statement.callee], value);
        return Flow::kNext;
      default:
        return Flow::kNext;
    }
  }

  Flow Range(const Statement& range, const Datum& over, const Datum& dot) {
    const auto round = [&](const Datum& key, const Datum& element) {
      if (range.variables.size() == 2) slots_[range.variables[0]] = key;
      if (!range.variables.empty()) slots_[range.variables.back()] = element;
      return RunBlock(range.body, element) != Flow::kBreak;
    };
    const int64_t count = over.is_integer() ? over.integer() : static_cast<int64_t>(over.size());
    if (over.is_integer() && range.variables.size() == 2) {
      context_.Fail("a range over an integer sets one variable, not two");
    } else if (!over.is_integer() && !over.is_list() && !over.is_dict() && !over.is_absent()) {
      context_.Fail("cannot range over a {}", over.type_name());
    } else if (count <= 0) {
      for (const size_t slot : range.variables) slots_[slot] = over;
      return RunBlock(range.otherwise, dot);
    } else if (over.is_dict()) {
      context_.Spend(count);
      for (const auto& [key, value] : over.Entries()) {
        if (!round(Datum::View(key), value)) break;
      }
    } else {
      for (int64_t i = 0; i < count; ++i) {
        if (!round(Datum::Int(i), over.is_list() ? over.item(i) : Datum::Int(i).As(over.flavor())))
          break;
      }
    }
    return Flow::kNext;
  }

  // A null that leaves a pipeline becomes a missing value, whose fields can be read.
  Datum Pipeline(const Expression& expression, const Datum& dot) {
    const Datum value = Evaluate(expression, dot);
    return value.is_absent() ? Datum() : value;
  }

  Datum Evaluate(const Expression& expression, const Datum& dot) {
    using Kind = Expression::Kind;
    switch (expression.kind) {
      case Kind::kConstant:
        return expression.constant;
      case Kind::kDot:
        return dot;
      case Kind::kVariable:
        return slots_[expression.index];
      case Kind::kAssign:
        return slots_[expression.index] = Pipeline(expression.args[0], dot);
      case Kind::kGroup:
        return Pipeline(expression.args[0], dot);
      case Kind::kField:
        if (expression.args.size() == 1)
          return Field(expression, Evaluate(expression.args[0], dot));
        return Call(expression, dot);
      case Kind::kAnd:
      case Kind::kOr:
        return ShortCircuit(expression, dot);
      default:
        return Call(expression, dot);
    }
  }

  Datum Field(const Expression& field, Datum receiver) {
    if (!receiver.is_dict()) {
      const Datum result = Method(field, {&receiver, 1});
      Blame(field.offset);
      return result;
    }
    if (receiver.json() == nullptr) return receiver.Find(field.name.str()).value_or(Datum());
    const Value* found = receiver.json()->FindKey(field.name);
    return found == nullptr ? Datum() : Datum::Borrow(*found);
  }

  Datum Method(const Expression& field, std::span<Datum> args) {
    const Datum& receiver = args[0];
    if (receiver.is(Datum::Kind::kMissing)) return {};
    const std::string_view name = field.name.str();
    if (receiver.is_dict()) return context_.Fail("a field takes no arguments");
    const Function* method = FindMethod(receiver, name);
    if (method == nullptr) {
      return context_.Fail("cannot read the field \"{}\" of {}", name,
                           receiver.is_absent() ? "null" : receiver.type_name());
    }
    if (args.size() == method->min_args()) return method->Invoke(args, context_);
    const size_t count = method->min_args() - 1;
    return context_.Fail("the method takes {}", lang::CountOfArguments(count, count));
  }

  Datum ShortCircuit(const Expression& call, const Datum& dot) {
    const bool decisive = call.kind == Expression::Kind::kOr;
    const Datum piped = call.piped ? Evaluate(call.args.back(), dot) : Datum();
    if (!context_.Spend(call.args.size())) return {};
    for (size_t i = 0; i + 1 < call.args.size(); ++i) {
      const Datum value = Evaluate(call.args[i], dot);
      if (value.truth() == decisive) return value;
    }
    return call.piped ? piped : Evaluate(call.args.back(), dot);
  }

  Datum Call(const Expression& call, const Datum& dot) {
    Data args(call.args.size());
    if (call.piped) args.back() = Evaluate(call.args.back(), dot);
    for (size_t i = 0; i < args.size() - (call.piped ? 1 : 0); ++i)
      args[i] = Evaluate(call.args[i], dot);
    if (context_.failed()) return {};
    Datum result;
    if (call.kind == Expression::Kind::kLibraryCall) {
      result = call.callee.function->Invoke(args, context_, call.callee.strict,
                                            call.regex ? &*call.regex : nullptr);
    } else {
      result = call.kind == Expression::Kind::kField ? Method(call, args) : CallHost(call, args);
    }
    Blame(call.offset, call.name.str());
    return result.is_absent() ? Datum() : result;
  }

  Datum CallHost(const Expression& call, std::span<const Datum> args) {
    absl::FixedArray<Value, 8> values(args.size());
    for (size_t i = 0; i < args.size(); ++i) values[i] = ToValue(args[i], context_);
    if (!context_.Spend(1)) return {};
    Result<Value> result = context_.host().Call(call.index, values);
    if (!result) return context_.Fail("{}", result.error().message);
    if (result->is_int()) return Datum::Int(result->integer());
    if (result->is_double()) return Datum::Float(result->number());
    return Receive(context_.Keep(*std::move(result)));
  }

  const Tree& tree_;
  Context context_;
  Datum* slots_ = nullptr;
  std::string out_;
};

}  // namespace

Result<std::string> RenderTree(const Tree& tree, const Value& dot, Host& host) {
  const bool full = tree.ration.Take([&] { return host.Now(); }) == lang::Ration::Share::kFull;
  Renderer renderer(tree, host, full ? kMaxSteps : tree.ration.SmallShareOf(kMaxSteps));
  Result<std::string> output = renderer.Render(dot);
  if (output) {
    tree.ration.NoteSuccess(renderer.steps_spent());
  } else if (full) {
    tree.ration.NoteWaste(static_cast<double>(renderer.steps_spent()) / kMaxSteps, host.Now());
  }
  return output;
}

}  // namespace kstage::gotemplate
