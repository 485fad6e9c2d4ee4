#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "lang/cel/datum.h"
#include "lang/cel/syntax.h"
#include "schema/type.h"

namespace kstage::cel {

struct Variable {
  // May be qualified, as in "extra.claims". The longest name that fits wins.
  std::string name;
  // If given, selecting a field that the type lacks is a compile error.
  const schema::Type* type = nullptr;
  // The variable is a list, and `type` that of its items.
  bool is_list = false;
  // `size` of it asks Activation::SizeOf, so that the list need not be made.
  bool is_counted = false;
};

// A function that the Activation implements. It hides a library function of the same name.
struct HostFunction {
  std::string name;
  // A method's receiver counts, as the first argument.
  size_t min_args = 0;
  size_t max_args = 0;
  bool as_function = true;
  bool as_method = true;
};

class Program;

// A function that is written in CEL.
struct DefinedFunction {
  // Qualified, as in "vars.twice".
  std::string name;
  // From Program::CompileFunction, with the same slots as its callers. Null for one that has
  // errors, whose calls are not checked.
  std::shared_ptr<const Program> body;
};

// The names that an expression may use. A variable's position is its slot.
struct Environment {
  std::vector<Variable> variables;
  std::vector<HostFunction> functions;
  std::vector<DefinedFunction> defined;
  // If false, an unknown variable or function fails only if it is evaluated, as CEL specifies for
  // expressions that are not checked.
  bool checked = true;
};

// All that an evaluation knows of the outside. Its methods may evaluate other programs.
class Activation {
 public:
  virtual ~Activation() = default;

  // Called each time the variable is read, and only then.
  virtual Result<Datum> Get(size_t slot) = 0;
  // For a variable that is counted. With `pivot`, the result is only compared with that number.
  virtual Result<size_t> SizeOf(size_t slot, std::optional<int64_t> pivot);
  virtual Time Now() = 0;
  // In [0, 1).
  virtual double RandomFraction() = 0;
  // `function_index` is a position in Environment::functions.
  virtual Result<Datum> Call(size_t function_index, std::span<const Datum> args);
};

class Node;

// A compiled expression. Copies are cheap, and need neither the Expr nor the Environment.
// Every error, of compiling or of evaluating, has its offset in the source.
class Program {
 public:
  // `expr` may be any part of a parsed expression that is not inside a macro.
  static Result<Program> Compile(const Expr& expr, const Environment& environment);
  static Result<Program> Compile(std::string_view source, const Environment& environment);
  // The body of a DefinedFunction. It is only for other programs to call.
  static Result<Program> CompileFunction(const Expr& body, std::span<const std::string> parameters,
                                         const Environment& environment);

  Result<Datum> Evaluate(Activation& activation) const;
  // A result that is no bool is an error.
  Result<bool> Test(Activation& activation) const { return AsCondition(Evaluate(activation)); }
  // What Test makes of a result of Evaluate.
  Result<bool> AsCondition(const Result<Datum>& result) const;

  // The variables that it may read, ascending.
  const std::vector<size_t>& slots() const { return slots_; }
  bool Reads(size_t slot) const;
  // Whether the result depends on those alone: no Now, Rand, SinceSecond or host function.
  bool is_pure() const { return pure_; }
  // Whether it depends on those and the time alone.
  bool is_repeatable() const { return repeatable_; }
  // A declaration for a variable that holds the result, with as much of its type as is known.
  Variable ResultAs(std::string name) const;

 private:
  friend class Compiler;
  Program() = default;

  std::shared_ptr<const Node> root_;
  std::vector<size_t> slots_;
  size_t offset_ = 0;
  size_t local_count_ = 0;
  // Of a function: its first locals, the steps of a call, and the longest chain of calls in it.
  size_t parameter_count_ = 0;
  size_t node_count_ = 0;
  size_t call_depth_ = 0;
  bool pure_ = true;
  bool repeatable_ = true;
  Variable result_;
};

}  // namespace kstage::cel
