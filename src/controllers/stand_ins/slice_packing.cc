#include "controllers/stand_ins/slice_packing.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace kstage::stand_ins {
namespace {

constexpr size_t kMostEndpoints = 100;

const Value& TargetOf(const Value& endpoint) { return endpoint["targetRef"]; }

bool IsAlike(const SliceContents& a, const SliceContents& b) {
  return a.address_type == b.address_type && a.ports == b.ports;
}

// Puts each endpoint that has a slice already into that slice's successor, and returns the others.
std::vector<Value> KeepInPlace(const SliceContents& group, std::span<const SliceContents> present,
                               std::vector<SliceContents>& packed) {
  absl::flat_hash_map<Value, const Value*> unplaced;
  unplaced.reserve(group.endpoints.size());
  for (const Value& endpoint : group.endpoints) unplaced[TargetOf(endpoint)] = &endpoint;
  for (size_t i = 0; i < present.size(); ++i) {
    if (!IsAlike(present[i], group)) continue;
    for (const Value& old : present[i].endpoints) {
      const auto found = unplaced.extract(TargetOf(old));
      if (!found) continue;
      packed[i].address_type = group.address_type;
      packed[i].ports = group.ports;
      packed[i].endpoints.push_back(*found.mapped());
    }
  }
  std::vector<Value> others;
  for (const Value& endpoint : group.endpoints) {
    if (unplaced.contains(TargetOf(endpoint))) others.push_back(endpoint);
  }
  return others;
}

// One of the group that has room, or else a vacant one, or else a new one.
SliceContents& SliceWithRoom(const SliceContents& group, std::span<const SliceContents> present,
                             std::vector<SliceContents>& packed) {
  const auto roomy = std::ranges::find_if(packed, [&](const SliceContents& slice) {
    return IsAlike(slice, group) && slice.endpoints.size() < kMostEndpoints;
  });
  if (roomy != packed.end()) return *roomy;
  const SliceContents empty{group.address_type, group.ports};
  for (size_t i = 0; i < present.size(); ++i) {
    // The type of a slice cannot be changed.
    if (packed[i].address_type.is_null() && present[i].address_type == group.address_type)
      return packed[i] = empty;
  }
  return packed.emplace_back(empty);
}

}  // namespace

SliceContents SliceContents::Of(const Value& slice) {
  return {slice["addressType"],
          Value::Array(slice["ports"].items()),
          {std::from_range, slice["endpoints"].items()}};
}

std::vector<SliceContents> PackSlices(std::span<const SliceContents> present,
                                      std::span<const SliceContents> wanted) {
  std::vector<SliceContents> packed(present.size());
  std::vector<std::vector<Value>> newcomers;
  newcomers.reserve(wanted.size());
  for (const SliceContents& group : wanted)
    newcomers.push_back(KeepInPlace(group, present, packed));
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].endpoints.empty()) SliceWithRoom(wanted[i], present, packed);
    for (const Value& endpoint : newcomers[i])
      SliceWithRoom(wanted[i], present, packed).endpoints.push_back(endpoint);
  }
  return packed;
}

}  // namespace kstage::stand_ins
