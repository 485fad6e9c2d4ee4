#pragma once

#include <vector>

#include "controllers/integration/blueprint.h"
#include "controllers/integration/files.h"

namespace kstage::camel {

// The spec of an Integration's pods. The image, the runtime and the way to start them are those of
// the status. It fails if `spec.template` cannot be merged in.
Result<Value> PodSpec(const Blueprint& blueprint, Strategy strategy, StatusView status,
                      const std::vector<Mount>& mounts, bool openshift);

}  // namespace kstage::camel
