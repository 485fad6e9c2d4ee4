#pragma once

#include <cstdint>
#include <optional>

#include "stage/evaluation.h"

namespace kstage::stage {

// The Stage's share of the draw. A negative one means that it has no weight.
Result<int64_t> WeightOf(Evaluation& evaluation);

// The delay is drawn from [low, high), or is `low` if they are equal. Either may be negative.
struct DelayRange {
  Duration low{};
  Duration high{};
};

// Deadlines are counted from the evaluation's time. An expression that fails is reported, and
// leaves no delay.
DelayRange DelayOf(Evaluation& evaluation);

}  // namespace kstage::stage
