#pragma once

#include <cstdint>

namespace kstage::stand_ins {

// Adds to a count in a map, and drops it once it is zero.
template <typename Map>
void AddToCount(Map& counts, const typename Map::key_type& key, int64_t amount) {
  const auto entry = counts.try_emplace(key, 0).first;
  entry->second += amount;
  if (entry->second == 0) counts.erase(entry);
}

}  // namespace kstage::stand_ins
