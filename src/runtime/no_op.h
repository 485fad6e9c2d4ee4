#pragma once

#include "runtime/write.h"

namespace kstage {

// Whether `write` is sure to leave `object` as it is. In doubt it is not, and the server decides.
bool ChangesNothing(const Write& write, const Value& object);

// Whether an object is being deleted, and nothing keeps it any longer. A server stores that state
// and then removes the object; if it dies in between, the object stays until the next write.
bool AwaitsRemoval(const Value& object);

// The finalizers that a Write::Action::kFinalizers leaves `object` with.
Value FinalizersAfter(const Write& write, const Value& object);

}  // namespace kstage
