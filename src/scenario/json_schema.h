#pragma once

#include "schema/resource.h"
#include "value/form.h"

namespace kstage {

// The JSON Schema (draft 7) of a kind, for editors. It refuses what the form refuses, and wants the
// kind's own `apiVersion` and `kind`.
Value JsonSchema(const Form& form, const KindRef& kind);

}  // namespace kstage
