#pragma once

#include <optional>
#include <vector>

#include "stage/stage.h"

namespace kstage::stage {

// The conditions of a selector. Its CEL is left as text, since that compiles differently in a
// Stage's own selector and in an entry's.
struct SelectorParts {
  std::vector<Clause> clauses;  // Labels, annotations, then jq.
  std::vector<Cursor> cel;
};

SelectorParts ReadSelector(const Cursor& selector);

// Compiles the jq program at `source`, or reports why not.
std::optional<jq::Program> CompileJq(const Cursor& source);

// An expression on one line, for messages.
std::string Condensed(std::string_view source);

}  // namespace kstage::stage
