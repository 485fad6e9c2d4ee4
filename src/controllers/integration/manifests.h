#pragma once

#include <vector>

#include "controllers/integration/blueprint.h"

namespace kstage::camel {

const KindRef& WorkloadKind(Strategy strategy);

// All the objects that an Integration is to own. The workload is last, after what it needs.
Result<std::vector<Value>> Manifests(const Blueprint& blueprint, Strategy strategy,
                                     StatusView status, bool openshift);

}  // namespace kstage::camel
