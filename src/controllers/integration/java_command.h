#pragma once

#include "controllers/integration/blueprint.h"

namespace kstage::camel {

// False if the image is native, or is the user's own and names no jar.
bool RunsJava(const Blueprint& blueprint, StatusView status);

// The container with the command that starts the Integration, if its image needs one. The heap, the
// class path and the proxies follow the container's limit, mounts and variables.
Value WithCommand(const Value& container, const Blueprint& blueprint, StatusView status);

}  // namespace kstage::camel
