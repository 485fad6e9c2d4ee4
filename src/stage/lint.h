#pragma once

#include <set>
#include <span>
#include <string>

#include "base/diagnostic.h"
#include "stage/stage.h"

namespace kstage::stage {

// Warns of what is valid, but cannot be what its author meant. The Stages are those that run
// together. It adds to what Compile reports, and repeats none of that. Of two
// Stages that get in each other's way, one whose name is in `built_in` is not blamed.
void Lint(std::span<const StagePtr> stages, const std::set<std::string>& built_in,
          Diagnostics& diagnostics);

}  // namespace kstage::stage
