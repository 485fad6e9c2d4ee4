#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "lang/cel/program.h"
#include "stage/stage.h"

namespace kstage::stage {

// What the CEL of one Stage may name, and what each name depends on.
class CelScope {
 public:
  // The Stage's entries must have their names and types. It must outlive the scope, and gain
  // each variable that is declared.
  explicit CelScope(const Stage& stage);

  // Makes a variable known to what is compiled from now on.
  void Declare(const Variable& variable);
  // One that has errors, so that its users get none of their own.
  void DeclareBroken(const std::string& name, bool is_function);

  // For the Stage's own expressions.
  const cel::Environment& environment() const { return environment_; }
  // For those of an entry, where `self` is the candidate.
  cel::Environment ForEntry(const Entry& entry) const;

  // Compiles the expression at `source`, or reports why not.
  std::optional<cel::Program> Compile(const Cursor& source) const;
  // Likewise for a condition of the Stage's own, and for an item of `variables` or `definitions`.
  std::optional<Clause> CompileClause(const Cursor& source) const;
  std::optional<Variable> CompileVariable(const Cursor& item);
  // Of what Compile has made of `source`.
  Footprint FootprintAt(const Cursor& source, const cel::Program& program) const;

  // How many of the leading entries it needs, directly or through variables.
  size_t EntriesNeeded(const cel::Program& program) const;
  // Whether it is free of time and chance, also through variables.
  bool IsPure(const cel::Program& program) const;

 private:
  struct Slot {
    size_t entries_needed = 0;
    bool pure = true;
    bool repeatable = true;
  };

  bool IsRepeatable(const cel::Program& program) const;
  Footprint FootprintIfAny(const cel::Program& program, const cel::Expr& expr,
                           const Value& text) const;

  const Stage& stage_;
  cel::Environment environment_;
  std::vector<Slot> slots_;
};

}  // namespace kstage::stage
