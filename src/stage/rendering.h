#pragma once

#include <vector>

#include "runtime/write.h"
#include "stage/evaluation.h"
#include "stage/host.h"

namespace kstage::stage {

struct RenderContext {
  Host& host;
  Time start_time;  // Of the process.
  Random random;
};

// All the Stage's steps as guarded writes, against the evaluation's target and sets. Events that
// come first are moved behind the first other write, so that a conflict there sends none.
// The message of an error starts with its place.
Result<std::vector<Write>> Render(Evaluation& evaluation, RenderContext context);

}  // namespace kstage::stage
