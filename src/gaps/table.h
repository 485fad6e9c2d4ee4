#pragma once

#include <string>
#include <vector>

#include "value/value.h"

// Reads honoured.yaml.
namespace kstage::gaps {

// By name, each with `what` and `by`.
const Value& KnownGaps();
// The verdicts by kind. Each `known` list has been spread into verdicts of its own.
const Value& Verdicts();

struct Finding {
  bool operator==(const Finding&) const = default;

  // The name of a known gap; or else empty, and `field` is a path that the table does not have.
  std::string gap;
  std::string field;
  // If given, it is a gap only if there is no object of this name, of the kind that `gap` names.
  Value needs;
};

// What an object of a built-in kind asks for that the table does not vouch for, each once. A kind
// that the table lacks gives one empty finding.
std::vector<Finding> Examine(const Value& object);

}  // namespace kstage::gaps
