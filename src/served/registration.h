#pragma once

#include <string_view>

namespace kstage {

// On the objects that make a cluster's API server call its own kstage, which fit no other cluster.
inline constexpr std::string_view kRegistrationLabel = "kstage.dev/registration";

}  // namespace kstage
