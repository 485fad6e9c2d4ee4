#pragma once

#include <string_view>

namespace kstage {

// The resourceVersion of a list that kstage has computed, and serves to the cluster. Our own
// sources go on computing such a kind: a polled copy would only be late.
inline constexpr std::string_view kComputedVersion = "computed-by-kstage";

}  // namespace kstage
