#pragma once

#include <string_view>

#include "base/time.h"
#include "cluster/embedded/store.h"
#include "value/value.h"

// What a delete does to an object that may not go at once.
namespace kstage::embedded {

inline constexpr std::string_view kOrphanFinalizer = "orphan";
inline constexpr std::string_view kForegroundFinalizer = "foregroundDeletion";
inline constexpr std::string_view kCrdFinalizer = "customresourcecleanup.apiextensions.k8s.io";

// The object with the deletion time, grace period and finalizers that DeleteOptions give it. One
// that needs none of them comes back unchanged.
Value MarkForDeletion(const Kind& kind, const Value& object, const Value& options, Time now);

// Whether a finalizer or a grace period keeps an object that is being deleted.
bool IsHeld(const Kind& kind, const Value& object);

}  // namespace kstage::embedded
