#pragma once

#include "validation/field.h"

namespace kstage::validation {

// `before` is the metadata of the stored version, or null. Core kinds also want a finalizer to be
// a standard one or to have a domain.
void CheckMetadata(const Field& metadata, const Value& before, const Syntax& name, bool core);
void CheckLabels(const Field& labels);
void CheckAnnotations(const Field& annotations);
void CheckLabelSelector(const Field& selector);
bool IsSoundSelector(const Value& selector);
// The start of a name, which may end in a dash.
void CheckNamePrefix(const Field& prefix, const Syntax& syntax);
// Of the standard type, meta/v1's Condition.
void CheckConditions(const Field& conditions);

}  // namespace kstage::validation
