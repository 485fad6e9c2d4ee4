#pragma once

#include <cstddef>

#include "stage/cel_scope.h"
#include "stage/stage.h"

namespace kstage::stage {

// Splits the selector of entry number `position` at `&&`, and decides which parts an index answers.
// Warns if the entry depends on the target and none does.
JoinPlan PlanJoin(const Cursor& selector, const Entry& entry, size_t position,
                  const CelScope& scope);

}  // namespace kstage::stage
