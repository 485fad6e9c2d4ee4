#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace kstage {

// Blocks. The error names the path and the cause.
Result<std::string> ReadFile(const std::string& path);

// Blocks. A regular file is replaced in one step, so a failure leaves the old one. Links are
// followed. `mode` is for a new file.
Result<> WriteFile(const std::string& path, std::string_view text, int mode = 0666);

}  // namespace kstage
