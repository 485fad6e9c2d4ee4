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
  // The Stage's entries must have their names and types.
  explicit CelScope(const Stage& stage);

  // Makes a variable known to what is compiled from now on. Null stands for one that has errors.
  void Declare(const std::string& name, const cel::Program* program);

  // For the Stage's own expressions.
  const cel::Environment& environment() const { return environment_; }
  // For those of an entry, where `self` is the candidate.
  cel::Environment ForEntry(const Entry& entry) const;

  // Compiles the expression at `source`, or reports why not.
  std::optional<cel::Program> Compile(const Cursor& source) const;

  // How many of the leading entries it needs, directly or through variables.
  size_t EntriesNeeded(const cel::Program& program) const;
  // Whether it is free of time and chance, also through variables.
  bool IsPure(const cel::Program& program) const;

 private:
  struct Slot {
    size_t entries_needed = 0;
    bool pure = true;
  };

  cel::Environment environment_;
  std::vector<Slot> slots_;
};

}  // namespace kstage::stage
