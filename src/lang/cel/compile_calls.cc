#include <absl/container/fixed_array.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "lang/cel/compiler.h"
#include "lang/cel/library.h"
#include "lang/text/wording.h"

namespace kstage::cel {
namespace {

using Kind = Datum::Kind;
using Values = absl::InlinedVector<Datum, 4>;

constexpr size_t kStepsPerRegex = 1000;

// By name, and the overloads of a name in their order.
const std::vector<const Function*>& AllFunctions() {
  static const std::vector<const Function*> kAll = [] {
    std::vector<const Function*> all;
    for (const FunctionTable table :
         {ConversionFunctions(), StringFunctions(), FormatFunctions(), ListFunctions(),
          MathFunctions(), TimeFunctions(), OptionalFunctions(), NetworkFunctions(),
          KubernetesFunctions()}) {
      for (const Function& function : table) all.push_back(&function);
    }
    std::ranges::stable_sort(all, {}, &Function::name);
    return all;
  }();
  return kAll;
}

std::vector<const Function*> FunctionsNamed(std::string_view name) {
  const auto named = std::ranges::equal_range(AllFunctions(), name, {}, &Function::name);
  return {named.begin(), named.end()};
}

bool Takes(const Function& function, size_t count) {
  const std::string_view signature = function.signature;
  return signature.ends_with('*') ? count >= signature.size() - 1 : count == signature.size();
}

bool Fits(char letter, const Datum& arg) {
  constexpr std::string_view kLetterOfKind = "-biudsyDTQlmo-PC-";
  return letter == kLetterOfKind[std::to_underlying(arg.kind())] || letter == 'a' ||
         (letter == 'n' && arg.is_number()) || (letter == 'r' && arg.is_string());
}

bool Fits(std::string_view signature, std::span<const Datum> args) {
  if (signature.ends_with('*')) signature.remove_suffix(1);
  for (size_t i = 0; i < args.size(); ++i) {
    if (!Fits(signature[std::min(i, signature.size() - 1)], args[i])) return false;
  }
  return true;
}

// Stops after the first error, and says whether there was none.
bool EvaluateAll(const std::vector<NodePtr>& nodes, Frame& frame, Values& values) {
  return std::ranges::none_of(nodes, [&](const NodePtr& node) {
    return values.emplace_back(node->Evaluate(frame)).is_error();
  });
}

struct LibraryCall {
  std::vector<const Function*> overloads;
  size_t offset;
  // Which argument is a regular expression, if any, and that one if it is constant.
  size_t regex_position;
  std::optional<lang::Regex> regex;
  std::vector<NodePtr> args;

  Datum operator()(Frame& frame) const {
    Values values;
    if (!EvaluateAll(args, frame, values)) return values.back();
    for (const Function* function : overloads) {
      if (!Fits(function->signature, values)) continue;
      const bool cheap = (function->traits & Function::kCheap) != 0;
      if (cheap) return Placed(function->call({values, frame}), offset);
      return frame.Admit(Invoke(*function, values, frame), offset);
    }
    return Placed(NoOverload(overloads[0]->name, values), offset);
  }

  Datum Invoke(const Function& function, const Values& values, Frame& frame) const {
    for (const Datum& value : values) {
      if (!frame.Spend(value.weight())) return OutOfSteps();
    }
    if (regex_position >= values.size()) return function.call({values, frame});
    if (regex) return function.call({values, frame, &*regex});
    if (!frame.Spend(kStepsPerRegex)) return OutOfSteps();
    const Result<lang::Regex> compiled = lang::Regex::Compile(values[regex_position].str());
    return compiled ? function.call({values, frame, &*compiled}) : Datum::Failure(compiled.error());
  }
};

struct DefinedCall {
  std::shared_ptr<const Node> body;
  size_t local_count;
  size_t steps;
  size_t offset;
  std::vector<NodePtr> args;

  Datum operator()(Frame& frame) const {
    absl::FixedArray<Datum, 8> locals(local_count);
    for (size_t i = 0; i < args.size(); ++i) {
      locals[i] = args[i]->Evaluate(frame);
      if (locals[i].is_error()) return locals[i];
    }
    if (!frame.Spend(steps)) return Placed(OutOfSteps(), offset);
    Datum* const callers = std::exchange(frame.locals, locals.data());
    Datum result = body->Evaluate(frame);
    frame.locals = callers;
    // Its place is in another source.
    if (result.is_error()) result = Datum::Failure({result.error().message, offset});
    return result;
  }
};

// Why none of the functions of this name fits the call.
std::string WrongUse(const std::string& name, bool is_method, size_t count) {
  const unsigned style = is_method ? Function::kMethod : Function::kGlobal;
  const bool has_style = std::ranges::any_of(
      FunctionsNamed(name), [&](const Function* function) { return function->traits & style; });
  if (!has_style) {
    return is_method ? fmt::format("\"{0}\" is not a method; write {0}(x)", name)
                     : fmt::format("\"{0}\" is a method; write x.{0}(...)", name);
  }
  count -= is_method ? 1 : 0;
  return fmt::format("\"{}\" does not take {}", name, lang::CountOfArguments(count, count));
}

}  // namespace

Compiled Compiler::Call(const Expr& expr) {
  if (auto defined = CallDefined(expr)) return *std::move(defined);
  if (auto macro = Macro(expr)) return *std::move(macro);
  if (auto host = CallHost(expr)) return *std::move(host);
  if (auto count = Count(expr)) return *std::move(count);
  const bool is_method = expr.kind == Expr::Kind::kMethod;
  if (const auto prefix = is_method ? QualifiedName(expr.operands[0]) : std::nullopt) {
    const std::string name = *prefix + "." + expr.name;
    if (!FunctionsNamed(name).empty()) {
      return CallLibrary(expr, name, false, std::span(expr.operands).subspan(1));
    }
    const auto is_inside = [&](const Function* function) {
      return function->name.starts_with(*prefix + ".");
    };
    if (IsNamespace(expr.operands[0]) ||
        (FunctionsNamed(expr.name).empty() && std::ranges::any_of(AllFunctions(), is_inside))) {
      return UnknownFunction(expr, name);
    }
  }
  if (FunctionsNamed(expr.name).empty()) return UnknownFunction(expr, expr.name);
  return CallLibrary(expr, expr.name, is_method, expr.operands);
}

Compiled Compiler::UnknownFunction(const Expr& expr, const std::string& name) {
  std::vector<std::string_view> names = MacroNames();
  for (const HostFunction& function : environment_.functions) names.emplace_back(function.name);
  if (std::ranges::contains(names, name)) {
    return Reject(expr.offset, fmt::format("\"{}\" cannot be called in this way, or with this "
                                           "number of arguments",
                                           name));
  }
  for (const DefinedFunction& function : environment_.defined) names.emplace_back(function.name);
  for (const Function* function : AllFunctions()) names.push_back(function->name);
  return Unknown(expr.offset,
                 fmt::format("unknown function \"{}\"{}", name, lang::DidYouMean(name, names)));
}

std::optional<Compiled> Compiler::CallHost(const Expr& expr) {
  const size_t count = expr.operands.size();
  const auto& functions = environment_.functions;
  const auto function = std::ranges::find_if(functions, [&](const HostFunction& f) {
    return f.name == expr.name && count >= f.min_args && count <= f.max_args &&
           (expr.kind == Expr::Kind::kMethod ? f.as_method : f.as_function);
  });
  if (function == functions.end()) return std::nullopt;
  program_.pure_ = false;
  program_.repeatable_ = false;
  std::vector<NodePtr> args;
  args.reserve(count);
  for (const Expr& operand : expr.operands) args.push_back(Compile(operand).node);
  const size_t index = function - functions.begin();
  return Compiled{MakeNode([args = std::move(args), index, at = expr.offset](Frame& frame) {
    Values values;
    if (!EvaluateAll(args, frame, values)) return values.back();
    Result<Datum> result = frame.activation->Call(index, values);
    return result ? *std::move(result) : Datum::Failure({result.error().message, at});
  })};
}

std::optional<Compiled> Compiler::CallDefined(const Expr& expr) {
  if (expr.kind != Expr::Kind::kMethod || environment_.defined.empty()) return std::nullopt;
  const std::optional<std::string> prefix = QualifiedName(expr.operands[0]);
  if (!prefix) return std::nullopt;
  const auto function =
      std::ranges::find(environment_.defined, *prefix + "." + expr.name, &DefinedFunction::name);
  if (function == environment_.defined.end()) return std::nullopt;
  if (!function->body) return Compiled{ConstantNode({})};

  const Program& body = *function->body;
  const std::span<const Expr> args = std::span(expr.operands).subspan(1);
  if (args.size() != body.parameter_count_) {
    return Reject(expr.offset, fmt::format("\"{}\" takes {}", function->name,
                                           lang::CountOfArguments(body.parameter_count_,
                                                                  body.parameter_count_)));
  }
  if (body.call_depth_ == kMaxCallDepth) {
    return Reject(expr.offset,
                  fmt::format("functions call one another more than {} deep", kMaxCallDepth));
  }
  program_.call_depth_ = std::max(program_.call_depth_, body.call_depth_ + 1);
  program_.pure_ = program_.pure_ && body.pure_;
  program_.repeatable_ = program_.repeatable_ && body.repeatable_;
  for (const size_t slot : body.slots_) NoteRead(slot);
  DefinedCall call{body.root_, body.local_count_, body.node_count_, expr.offset};
  for (const Expr& arg : args) call.args.push_back(Compile(arg).node);
  return Compiled{MakeNode(std::move(call))};
}

Compiled Compiler::CallLibrary(const Expr& expr, const std::string& name, bool is_method,
                               std::span<const Expr> args) {
  std::vector<const Function*> overloads = FunctionsNamed(name);
  const unsigned style = is_method ? Function::kMethod : Function::kGlobal;
  std::erase_if(overloads, [&](const Function* function) {
    return (function->traits & style) == 0 || !Takes(*function, args.size());
  });
  if (overloads.empty()) return Unknown(expr.offset, WrongUse(name, is_method, args.size()));

  unsigned traits = 0;
  for (const Function* function : overloads) traits |= function->traits;
  bool constant = (traits & Function::kImpure) == 0;
  program_.pure_ = program_.pure_ && constant;
  program_.repeatable_ = program_.repeatable_ && (traits & Function::kRandom) == 0;
  LibraryCall call{overloads, expr.offset, overloads[0]->signature.find('r')};
  Shape shape;
  for (size_t i = 0; i < args.size(); ++i) {
    Compiled arg = Compile(args[i]);
    constant = constant && arg.constant;
    if (i == 0 && (traits & Function::kSameShape) != 0) shape = arg.shape;
    if (i == 0 && (traits & Function::kItemShape) != 0) shape = arg.shape.Element();
    if (i == call.regex_position && arg.constant) {
      Result<lang::Regex> regex = lang::Regex::Compile(arg.constant->str());
      if (!regex) return Reject(args[i].begin, regex.error().message);
      call.regex = *std::move(regex);
    }
    call.args.push_back(std::move(arg.node));
  }
  NodePtr node = MakeNode(std::move(call));
  return constant ? Fold(std::move(node)) : Compiled{std::move(node), shape};
}

}  // namespace kstage::cel
