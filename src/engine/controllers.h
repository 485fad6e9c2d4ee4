#pragma once

#include <span>
#include <string_view>

#include "base/result.h"
#include "controllers/controller_definition.h"

namespace kstage {

// The built-in controllers.
std::span<const ControllerDefinition> Controllers();
Result<const ControllerDefinition*> FindController(std::string_view name);
// Whether the controllers that watch this kind also work where it is not served.
bool IsOptionalKind(const KindRef& kind);

}  // namespace kstage
