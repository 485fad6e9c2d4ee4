#pragma once

#include <cstdint>
#include <deque>
#include <string_view>

#include "controllers/stand_ins/autoscaler_view.h"

namespace kstage::stand_ins {

// What one autoscaler has lately wanted and done, by which it steadies and paces its changes.
class ScalingHistory {
 public:
  struct Decision {
    int64_t replicas = 0;
    // The reason of the condition ScalingLimited; empty if nothing limits it.
    std::string_view limit;
  };

  // The size that the target had when it was first seen counts as a wish.
  ScalingHistory(int64_t replicas, Time now) : wishes_{{now, replicas}} {}

  Decision Decide(AutoscalerView autoscaler, int64_t current, int64_t wish, Time now);
  void NoteChange(int64_t replicas_added, Time now) { changes_.push_back({now, replicas_added}); }

 private:
  struct Entry {
    Time time;
    int64_t replicas = 0;
  };

  // The highest or lowest wish within the window, and this one.
  int64_t Extreme(int64_t wish, Duration window, bool highest, Time now) const;
  // How far the rules of one direction let it go. `sign` is 1 for up and -1 for down.
  int64_t Reach(const Value& rules, int sign, int64_t current, Time now) const;

  std::deque<Entry> wishes_;
  std::deque<Entry> changes_;
};

}  // namespace kstage::stand_ins
