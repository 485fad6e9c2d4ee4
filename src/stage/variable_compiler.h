#pragma once

#include "stage/cel_scope.h"
#include "stage/stage.h"

namespace kstage::stage {

// Adds to the Stage and the scope its `variables`, and those of its `definitions` that anything in
// `spec` names, each before its first user.
void CompileVariables(const Cursor& spec, CelScope& scope, Stage& stage);

// Reports each `name` in the list that is no identifier, or is repeated.
void CheckNames(const Cursor& list);

}  // namespace kstage::stage
