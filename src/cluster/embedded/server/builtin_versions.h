#pragma once

#include <string_view>

#include "kube/kind.h"
#include "value/value.h"

namespace kstage::embedded {

// The kind in whose form a built-in kind is stored: core's Event, autoscaling/v2, or itself.
KindRef StoredKindOf(const KindRef& kind);

// An Event or a HorizontalPodAutoscaler in its other version, not yet normal.
Value InOtherVersion(const Value& object);

}  // namespace kstage::embedded
