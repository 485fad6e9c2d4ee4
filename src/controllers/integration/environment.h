#pragma once

#include <string_view>

#include "controllers/integration/blueprint.h"

namespace kstage::camel {

// Whether a variable's value starts with "secret:" or "configmap:".
bool LooksLikeReference(std::string_view value);
// The `valueFrom` for "secret:NAME/KEY" or "configmap:NAME/KEY"; null for any other value.
Value ValueSource(std::string_view value);

// The `env` of the Integration's container.
Value Environment(const Blueprint& blueprint, Strategy strategy, StatusView status);

}  // namespace kstage::camel
