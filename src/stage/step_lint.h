#pragma once

#include "stage/stage.h"

namespace kstage::stage {

// Warns of a step whose effect will not be what it says. `at` is the place of `step.path`.
void LintStep(const Stage& stage, const Step& step, const Cursor& at);

}  // namespace kstage::stage
