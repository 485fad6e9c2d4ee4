#pragma once

#include <algorithm>
#include <cstdint>

#include "base/time.h"

namespace kstage::lang {

// Keeps one program from spending its whole limit of work on object after object.
//
// A program may waste its limit three times in a row, and earns one more time every 20 seconds or
// 1,000 evaluations. In between it gets a small share, which is enough for the objects on which it
// behaves.
class Ration {
 public:
  enum class Share { kFull, kSmall, kNone };

  // For the next evaluation. `now` gives the time, and is called only after waste.
  template <typename Clock>
  Share Take(Clock now) {
    return debt_ == Duration::zero() ? Share::kFull : Repay(now());
  }

  // The small share of a limit of steps: twice what any success has needed, within bounds.
  int64_t SmallShareOf(int64_t limit) const {
    return std::clamp(2 * most_needed_, limit / 1000, limit / 10);
  }

  void NoteSuccess(int64_t steps) { most_needed_ = std::max(most_needed_, steps); }
  // An evaluation has failed after this part of the limit. Only waste during a small share can lead
  // to no share at all.
  void NoteWaste(double part, Time now);

 private:
  Share Repay(Time now);

  Duration debt_{};
  Time repaid_at_;
  int64_t most_needed_ = 0;
};

}  // namespace kstage::lang
