#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <optional>

#include "base/executor.h"
#include "kube/object.h"

namespace kstage::stand_ins {

// Spaces the turns of a key that each take a pass over many pods, so that a burst of changes to
// those pods does not cost a pass for each.
class PassPacer {
 public:
  explicit PassPacer(const Executor& executor) : executor_(executor) {}

  // When to come back, if the key is resting. Ask at each turn, also of an object that is gone.
  std::optional<Time> RestOf(const ObjectKey& key) {
    const auto rest = rests_.find(key);
    if (rest == rests_.end()) return std::nullopt;
    const Duration left = rest->second - executor_.SteadyNow();
    if (left > 0s) return executor_.Now() + left;
    rests_.erase(rest);
    return std::nullopt;
  }

  void NotePass(const ObjectKey& key, size_t pods) {
    constexpr Duration kRestForEachPod = 200us;
    rests_[key] = executor_.SteadyNow() + static_cast<Duration::rep>(pods) * kRestForEachPod;
  }

 private:
  const Executor& executor_;
  absl::flat_hash_map<ObjectKey, Time> rests_;
};

}  // namespace kstage::stand_ins
