#pragma once

#include <optional>

#include "stage/cel_scope.h"
#include "stage/stage.h"

namespace kstage::stage {

// For an entry of a Stage whose expressions have all been compiled. There is a projection if the
// set is only counted, or gone through by `map`, `exists` and the like with a body that reads
// nothing but the member.
std::optional<Projection> ProjectionOf(const Stage& stage, size_t entry, const CelScope& scope);

// Equal for two candidates that the Stage cannot tell apart.
Value Project(const Entry& entry, const Value& candidate);

}  // namespace kstage::stage
