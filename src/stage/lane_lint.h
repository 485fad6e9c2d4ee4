#pragma once

#include <span>

#include "stage/stage.h"

namespace kstage::stage {

// A Stage with a long delay that `stage` must win a draw against, although its author has asked for
// no draw; or null. It passes over a pair whose conditions may exclude each other.
const Stage* SlowRivalOf(const Stage& stage, std::span<const StagePtr> stages);

}  // namespace kstage::stage
