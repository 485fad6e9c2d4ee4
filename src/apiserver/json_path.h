#pragma once

#include <string_view>

#include "value/value.h"

namespace kstage::apiserver {

// What a column's JSONPath, such as `.status.conditions[?(@.type=="Ready")].status`, finds first.
// Null if it finds nothing or is malformed.
Value FirstAt(const Value& object, std::string_view path);

}  // namespace kstage::apiserver
