#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "lang/cel/node.h"
#include "lang/cel/program.h"
#include "lang/cel/syntax.h"

namespace kstage::cel {

// What is known of a value before evaluation: it is `type` inside so many lists.
struct Shape {
  const schema::Type* type = nullptr;
  int lists = 0;

  bool operator==(const Shape&) const = default;
  Shape InList() const { return {type, lists + 1}; }
  // Of a list's items or a map's values.
  Shape Element() const;
  bool IsList() const;
};

struct LoopForm;

struct Compiled {
  NodePtr node;
  Shape shape;
  // The value, if it is known already.
  std::optional<Datum> constant;
};

// Turns one syntax tree into nodes. It remembers the first error and carries on, so that the
// functions for each construct need not check. Those are in the compile_*.cc files.
class Compiler {
 public:
  explicit Compiler(const Environment& environment) : environment_(environment) {}

  Result<Program> Finish(const Expr& root);
  Result<Program> FinishFunction(const Expr& body, std::span<const std::string> parameters);

 private:
  struct Local {
    std::string_view name;
    Shape shape;
  };
  // The text of `a`, `a.b` and so on, unless `a` is the variable of a macro.
  std::optional<std::string> QualifiedName(const Expr& expr) const;

  Compiled Compile(const Expr& expr);
  Compiled Reject(size_t offset, std::string message);
  // Rejects it, or in an environment that is not checked, fails when it is evaluated.
  Compiled Unknown(size_t offset, std::string message);
  static Compiled Constant(Datum value);
  // Evaluates a node that reads nothing. If that fails, it is left to fail when it is reached.
  Compiled Fold(NodePtr node);

  Compiled Identifier(const Expr& expr);
  std::optional<Compiled> Global(const std::string& name, size_t offset);
  void NoteRead(size_t slot);
  Compiled UnknownVariable(const std::string& name, size_t offset);
  Compiled Collection(const Expr& expr);

  // Whether it is the first part of qualified variables, and no variable itself.
  bool IsNamespace(const Expr& expr) const;
  Compiled Select(const Expr& expr);
  Compiled Has(const Expr& expr);
  Compiled Index(const Expr& expr);
  const schema::Field* CheckField(const Expr& select, Shape operand);

  Compiled Logical(const Expr& expr);
  Compiled Conditional(const Expr& expr);
  Compiled Unary(const Expr& expr);
  Compiled Binary(const Expr& expr);
  // The slot, if `expr` is the size of a variable that is counted.
  std::optional<size_t> CountedSlot(const Expr& expr);
  std::optional<Compiled> Count(const Expr& expr);
  std::optional<Compiled> CountComparison(const Expr& expr);

  Compiled Call(const Expr& expr);
  std::optional<Compiled> CallHost(const Expr& expr);
  std::optional<Compiled> CallDefined(const Expr& expr);
  Compiled CallLibrary(const Expr& expr, const std::string& name, bool is_method,
                       std::span<const Expr> args);
  Compiled UnknownFunction(const Expr& expr, const std::string& name);
  Compiled OptionalOr(const Expr& expr);

  static std::vector<std::string_view> MacroNames();
  std::optional<Compiled> Macro(const Expr& expr);
  Compiled Comprehension(const Expr& expr, const LoopForm& form);
  Compiled Bind(const Expr& expr);
  Compiled OptionalMap(const Expr& expr);
  // Returns the variable's place in Frame::locals. The caller ends its scope.
  size_t Declare(const Expr& name, Shape shape);

  const Environment& environment_;
  Program program_;
  std::vector<Local> locals_;
  size_t node_count_ = 0;
  Frame folding_;
  std::optional<Error> error_;
};

}  // namespace kstage::cel
