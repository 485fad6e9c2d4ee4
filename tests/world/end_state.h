#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "value/json.h"

namespace kstage::testing {

// What may differ between two runs that end alike, besides times, UIDs and versions.
struct Accidents {
  std::vector<std::string_view> keys;
  bool order_of_lists = false;

  Value RemovedFrom(const Value& value) const {
    if (value.is_array()) {
      std::vector<Value> items;
      for (const Value& item : value.items()) items.push_back(RemovedFrom(item));
      if (order_of_lists) std::ranges::sort(items, {}, ToJson);
      return Value::Array(items);
    }
    Value kept = value;
    for (const auto& [key, member] : value.members()) {
      const bool accident = key.contains("Time") || key == "uid" || key == "resourceVersion" ||
                            key == "managedFields" || std::ranges::contains(keys, key);
      kept = accident ? kept.Without(key) : kept.With(key, RemovedFrom(member));
    }
    return kept;
  }
};

}  // namespace kstage::testing
