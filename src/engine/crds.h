#pragma once

#include <vector>

#include "value/value.h"

namespace kstage {

struct Configuration;

// The CustomResourceDefinitions of the kinds that kstage can read from a cluster.
std::vector<Value> Crds();
// All that a configuration needs: its own, and those of the kinds that it reads from the cluster.
std::vector<Value> CrdsOf(const Configuration& configuration);

}  // namespace kstage
