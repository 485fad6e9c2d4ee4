#pragma once

#include <string>

#include "value/value.h"

namespace kstage::probes {

// All that is wrong with a marker, each as "path: problem", joined by "; ". Empty if it is valid.
// `old` is the version that an update replaces, or null.
std::string Validate(const Value& marker, const Value& old = {});

}  // namespace kstage::probes
