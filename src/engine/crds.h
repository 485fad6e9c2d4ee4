#pragma once

#include <vector>

#include "value/value.h"

namespace kstage {

// The CustomResourceDefinitions of the kinds that kstage can read from a cluster.
std::vector<Value> Crds();

}  // namespace kstage
