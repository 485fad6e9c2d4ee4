#pragma once

#include <string>

#include "base/result.h"

namespace kstage {

// Blocks. The error names the path and the cause.
Result<std::string> ReadFile(const std::string& path);

}  // namespace kstage
