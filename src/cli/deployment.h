#pragma once

#include <span>
#include <vector>

#include "cli/command.h"
#include "engine/configuration.h"

namespace kstage::cli {

// The accounts, roles and workloads that run a configuration inside a cluster. Those of `arguments`
// that are among `passed_on` go to `kstage run`, and `documents` go in a ConfigMap.
Result<std::vector<Value>> DeploymentOf(Configuration configuration,
                                        std::span<const Document> documents,
                                        const Arguments& arguments, std::span<const Flag> passed_on,
                                        Diagnostics& diagnostics);

}  // namespace kstage::cli
