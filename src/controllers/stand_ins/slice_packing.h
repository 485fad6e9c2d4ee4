#pragma once

#include <span>
#include <vector>

#include "value/value.h"

namespace kstage::stand_ins {

// What an EndpointSlice holds. Its endpoints share their type of address and their ports.
struct SliceContents {
  static SliceContents Of(const Value& slice);

  bool operator==(const SliceContents&) const = default;

  // Null for a slice that is not needed.
  Value address_type;
  Value ports;  // A list.
  std::vector<Value> endpoints;
};

// Spreads `wanted`, which may be of any size, over slices of at most a hundred endpoints. An
// endpoint stays in the slice that has its pod. The result starts with the successor of each of
// `present`, and goes on with new slices. One of `wanted` without endpoints gets an empty slice.
std::vector<SliceContents> PackSlices(std::span<const SliceContents> present,
                                      std::span<const SliceContents> wanted);

}  // namespace kstage::stand_ins
