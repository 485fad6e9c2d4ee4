#pragma once

#include "controllers/controller_definition.h"

namespace kstage::kata {

ControllerDefinition Definition();

}  // namespace kstage::kata
