#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "base/time.h"

namespace kstage {

using Task = std::move_only_function<void()>;

// Names a scheduled task.
struct TimerId {
  Time when;
  uint64_t sequence = 0;

  auto operator<=>(const TimerId&) const = default;
};

// A clock, and a queue of tasks that run one at a time on the thread that calls RunUntil.
class Executor {
 public:
  virtual ~Executor() = default;

  // The time of day, which jumps when someone sets the clock.
  virtual Time Now() const = 0;
  // The sum of those jumps so far. It does not change within a task.
  virtual Duration clock_steps() const { return {}; }
  // Never jumps, so it is the one to measure with.
  Time SteadyNow() const { return Now() - clock_steps(); }

  // Tasks run in the order posted, and never inside this call.
  virtual void Post(Task task) = 0;

  // Tasks due at the same time run in the order scheduled. A later jump of the clock makes the wait
  // neither longer nor shorter. Prefer Timer, which cancels itself.
  virtual TimerId Schedule(Time when, Task task) = 0;
  // Does nothing if the task has run.
  virtual void Cancel(TimerId timer) = 0;

  // Runs tasks until `done` holds (true) or the clock passes `deadline` (false). Not reentrant.
  virtual bool RunUntil(const std::function<bool()>& done, Time deadline) = 0;

  void RunFor(Duration duration) {
    RunUntil([] { return false; }, SaturatingAdd(Now(), duration));
  }
};

// At most one scheduled task, cancelled when it is replaced or the timer is destroyed.
class Timer {
 public:
  explicit Timer(Executor& executor) : executor_(executor) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { Cancel(); }

  void At(Time when, Task task) {
    Cancel();
    id_ = executor_.Schedule(when, std::move(task));
  }
  void After(Duration delay, Task task) {
    At(SaturatingAdd(executor_.Now(), delay), std::move(task));
  }
  void Cancel() {
    if (id_.sequence != 0) executor_.Cancel(std::exchange(id_, {}));
  }

 private:
  Executor& executor_;
  TimerId id_;
};

// Lets an object hand out callbacks that do nothing once it has been destroyed.
class Lifetime {
 public:
  Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;

  template <typename F>
  auto Guard(F callback) const {
    return [alive = std::weak_ptr(token_), callback = std::move(callback)](auto&&... args) mutable {
      if (!alive.expired()) callback(std::forward<decltype(args)>(args)...);
    };
  }

  // Disarms the callbacks handed out so far.
  void Renew() { token_ = std::make_shared<char>(); }

 private:
  std::shared_ptr<char> token_ = std::make_shared<char>();
};

}  // namespace kstage
