#pragma once

#include <vector>

#include "stage/cel_scope.h"
#include "stage/stage.h"

namespace kstage::stage {

// The template functions of every Stage. Stage::functions starts with them, in this order.
enum class OwnFunction { kTarget, kMatchExtraResources, kVar, kVersion, kCount };
std::vector<gotemplate::HostFunction> OwnFunctions();

// The `steps` of a spec, or else its `next`. The Stage must have its kind, entries, variables and
// functions.
std::vector<Step> CompileSteps(const Cursor& spec, const Stage& stage, const CelScope& scope,
                               bool allow_environment);

}  // namespace kstage::stage
