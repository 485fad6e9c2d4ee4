#pragma once

#include <vector>

#include "cluster/embedded/server/service_addresses.h"
#include "value/value.h"

namespace kstage::embedded {

// What a new API server makes for itself beside its namespaces: the Service `kubernetes`, two
// priority classes, and the default roles.
std::vector<Value> FirstObjects(int port, const ServiceAddresses& addresses);

}  // namespace kstage::embedded
