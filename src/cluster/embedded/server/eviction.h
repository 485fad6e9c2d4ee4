#pragma once

#include "cluster/embedded/call.h"

namespace kstage::embedded {

// The budget that an eviction of the call's pod draws on, with the eviction entered in its status.
// Null if it needs none. The refusal is a 429 if the budget has no room.
ApiResult<Value> ChargeBudget(const Table& budgets, const Call& call);

// The pod with the condition that says why it goes.
Value MarkEvicted(const Value& pod, Time now);

}  // namespace kstage::embedded
