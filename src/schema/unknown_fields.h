#pragma once

#include <string>
#include <vector>

#include "schema/type.h"
#include "value/value.h"

namespace kstage::schema {

// The object without the fields that the pinned API server does not know. Their paths, as in
// "spec.containers[0].imag", are added to `paths`. Parts that equal `previous` are not looked at.
Value WithoutUnknownFields(const Value& object, const Type* type, const Value& previous,
                           std::vector<std::string>& paths);

}  // namespace kstage::schema
