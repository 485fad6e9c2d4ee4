#pragma once

#include "cluster/embedded/store.h"

// The faults of a request's body that decoding it would hide.
namespace kstage::embedded {

// In the fields that hold bytes.
bool HasOnlyBase64(const Kind& kind, const Value& object);
// At any depth, also inside a list that is applied as a whole.
bool RepeatsItemOfSet(const Value& value, const schema::Type* type);
// Whether a list has a null that the schema of a CRD does not allow. What equals `before` passes.
bool HasNullItem(const Value& value, const Value& schema, const Value& before);
// The autoscaler with the body's empty lists of scaling policies in place of the default ones.
Value WithEmptyPolicies(const Value& body, Value autoscaler);

}  // namespace kstage::embedded
