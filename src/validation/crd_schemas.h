#pragma once

#include "validation/field.h"

namespace kstage::validation {

// The `openAPIV3Schema` of one version of a CRD.
void CheckCrdSchema(const Field& schema, bool has_status);

// The schema of the field at a path such as ".spec['a.b']"; null if there is none.
Value SchemaAt(const Value& schema, std::string_view path);

}  // namespace kstage::validation
