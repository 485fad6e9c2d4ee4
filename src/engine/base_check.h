#pragma once

#include <string>
#include <vector>

#include "stage/stage.h"

namespace kstage {

// A warning if none of the Stages seems to make nodes Ready, or none to make pods run; else empty.
std::string WarningOfMissingBase(const std::vector<stage::StagePtr>& stages);

}  // namespace kstage
