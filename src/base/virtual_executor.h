#pragma once

#include <deque>

#include "base/executor.h"
#include "base/timer_queue.h"

namespace kstage {

// An executor whose clock stands still while there is work, and then jumps to the next timer.
// RunUntil asks its condition whenever nothing is left to do at the present instant.
class VirtualExecutor final : public Executor {
 public:
  static constexpr Time kDefaultStart{std::chrono::seconds(1'735'689'600)};  // 2025-01-01

  explicit VirtualExecutor(Time start = kDefaultStart) : now_(start) {}

  Time Now() const override { return now_; }
  void Post(Task task) override { ready_.push_back(std::move(task)); }
  TimerId Schedule(Time when, Task task) override { return timers_.Add(when, std::move(task)); }
  void Cancel(TimerId timer) override { timers_.Remove(timer); }
  bool RunUntil(const std::function<bool()>& done, Time deadline) override;

 private:
  Time now_;
  std::deque<Task> ready_;
  TimerQueue timers_;
};

}  // namespace kstage
