#pragma once

#include "runtime/write.h"

namespace kstage {

// Whether `write` is sure to leave `object` as it is. In doubt it is not, and the server decides.
bool ChangesNothing(const Write& write, const Value& object);

// The finalizers that a Write::Action::kFinalizers leaves `object` with.
Value FinalizersAfter(const Write& write, const Value& object);

}  // namespace kstage
