#pragma once

#include <span>

#include "base/diagnostic.h"
#include "stage/stage.h"

namespace kstage::stage {

// Warns of what is valid, but cannot be what its author meant. The Stages are those that run
// together. It adds to what Compile reports, and repeats none of that.
void Lint(std::span<const StagePtr> stages, Diagnostics& diagnostics);

}  // namespace kstage::stage
