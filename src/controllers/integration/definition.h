#pragma once

#include "controllers/controller_definition.h"

namespace kstage::camel {

// Camel K's Integration, IntegrationKit and IntegrationPlatform.
ControllerDefinition Definition();

}  // namespace kstage::camel
