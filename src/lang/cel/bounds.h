#pragma once

#include <cstddef>
#include <cstdint>

namespace kstage::cel {

constexpr size_t kMaxSourceBytes = 100'000;
// Of an expression, and of the lists and maps that it builds.
constexpr size_t kMaxDepth = 250;
// Of functions that are written in CEL.
constexpr size_t kMaxCallDepth = 20;
// A step is an operation in a loop, an item handled, or eight bytes of text.
constexpr int64_t kMaxSteps = 10'000'000;
constexpr size_t kMaxTextBytes = 16 << 20;

}  // namespace kstage::cel
