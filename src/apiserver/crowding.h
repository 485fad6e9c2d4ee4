#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "base/time.h"

namespace kstage::apiserver {

// Tells whether several users are busy at once. Waking for each of their requests then costs as
// much as answering it, so the server takes them in batches. A client on its own is never kept
// waiting.
class Crowding {
 public:
  // How long to let requests gather after this one.
  Duration PauseAfter(std::string_view user, Time now) {
    if (now - period_start_ >= kPeriod) {
      crowded_ = std::exchange(turns_, 0) >= kLeastTurns && now - period_start_ < 2 * kPeriod;
      period_start_ = now;
    }
    if (user != last_user_) {
      last_user_ = user;
      ++turns_;
    }
    return crowded_ ? kPause : 0s;
  }

 private:
  static constexpr Duration kPeriod = 250ms;
  static constexpr int kLeastTurns = 6;
  static constexpr Duration kPause = 4ms;

  std::string last_user_;
  Time period_start_;
  int turns_ = 0;  // How often the user has changed in this period.
  bool crowded_ = false;
};

}  // namespace kstage::apiserver
