#pragma once

#include <cstdint>

#include "cluster/embedded/store.h"
#include "value/value.h"

namespace kstage::embedded {

// The autoscaling/v1 Scale of an object whose kind has that subresource.
Value ScaleOf(const Kind& kind, const Value& object);

Value WithReplicas(const Kind& kind, const Value& object, int64_t replicas);

}  // namespace kstage::embedded
