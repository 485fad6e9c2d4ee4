#pragma once

#include <cstddef>
#include <cstdint>

namespace kstage::gotemplate {

constexpr size_t kMaxSourceBytes = 4 << 20;
// Of actions inside actions, and of one pipeline.
constexpr size_t kMaxNesting = 200;
// Of actions and called templates while rendering, and of the data that a function walks.
constexpr size_t kMaxDepth = 1000;
// A step is an action, a call, an item handled, or 64 bytes of text handled.
constexpr int64_t kMaxSteps = 10'000'000;
constexpr size_t kBytesPerStep = 64;
// Of the output, and of any one string.
constexpr size_t kMaxTextBytes = 16 << 20;
// Of all the values that one rendering makes.
constexpr size_t kMaxMemoryBytes = 128 << 20;

}  // namespace kstage::gotemplate
