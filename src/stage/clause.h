#pragma once

#include <optional>
#include <span>

#include "stage/stage.h"

namespace kstage::stage {

// An evaluation error, and the field of the Stage in which it arose.
struct Fault {
  Error error;
  const FieldPath* path;
};

// Whether `self` passes. A jq error is not an error here: as in KWOK, it leaves no results.
Result<bool> Passes(const Clause& clause, const Value& self, cel::Activation& activation);

// Conditions joined by CEL's `&&`: one that is false outweighs an error in another.
class Conjunction {
 public:
  // Each does nothing once a condition was false.
  void Add(const Result<bool>& passed, const FieldPath& path);
  void Add(std::span<const Clause> clauses, const Value& self, cel::Activation& activation);

  bool holds() const { return !refuted_ && !fault_; }
  bool refuted() const { return refuted_; }
  // The first error, unless a condition was false.
  const std::optional<Fault>& fault() const { return fault_; }

 private:
  bool refuted_ = false;
  std::optional<Fault> fault_;
};

}  // namespace kstage::stage
