#pragma once

#include <absl/container/flat_hash_map.h>

#include "cluster/embedded/store.h"
#include "value/value.h"

namespace kstage::embedded {

// Remembers what recent pod specs became. The pods of one template differ in their node at most,
// and normalising and defaulting their spec would otherwise be half of the cost of creating them.
class PodSpecCache {
 public:
  // The spec, normal and with its defaults; null if it is not well formed.
  Value Complete(const Kind& pod_kind, const Value& spec);

 private:
  absl::flat_hash_map<Value, Value> completed_;  // Both without nodeName.
};

}  // namespace kstage::embedded
