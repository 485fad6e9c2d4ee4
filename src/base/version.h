#pragma once

#include <string_view>

namespace kstage {

// MAJOR.MINOR.PATCH, without a leading "v".
std::string_view Version();

}  // namespace kstage
