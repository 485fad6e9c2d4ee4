#pragma once

#include <string>
#include <vector>

#include "controllers/integration/blueprint.h"

namespace kstage::camel {

// All that an image for the Integration is built from, as a sorted set.
Value Dependencies(const Blueprint& blueprint, Strategy strategy, const CamelRuntime& runtime);

// Those that name an extension of Camel Quarkus which the runtime is not known to have.
std::vector<std::string> UnknownAmong(const Value& dependencies, const CamelRuntime& runtime);

// Fails if a kit is to be built for the Integration, and it is certain that none can be.
Result<> CheckBuildable(const Blueprint& blueprint, Strategy strategy, const CamelRuntime& runtime);

// False for an Integration that an earlier release initialized, whose list had only its schemes.
bool ListsRuntime(StatusView status);

}  // namespace kstage::camel
