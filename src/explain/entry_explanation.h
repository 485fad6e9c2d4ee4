#pragma once

#include <cstddef>

#include "explain/clause_explanation.h"

namespace kstage {

// One entry of `matchExtraResources` for the explainer's target: how it is looked up, what is in
// its set, and what nearly is. It puts every object of the entry's kind to the test.
Value ExplainEntry(ClauseExplainer& explainer, size_t position);

}  // namespace kstage
