#pragma once

#include <map>
#include <optional>
#include <utility>

#include "base/executor.h"

namespace kstage {

// The scheduled tasks of an Executor, in the order in which they are due.
class TimerQueue {
 public:
  TimerId Add(Time when, Task task) {
    const TimerId id{when, ++last_sequence_};
    tasks_.emplace(id, std::move(task));
    return id;
  }

  // The task is destroyed after it has left the queue, so its destructor may use the queue.
  void Remove(TimerId id) { const auto removed = tasks_.extract(id); }

  std::optional<Time> next() const {
    if (tasks_.empty()) return std::nullopt;
    return tasks_.begin()->first.when;
  }

  // Requires a next().
  Task Pop() { return std::move(tasks_.extract(tasks_.begin()).mapped()); }

 private:
  std::map<TimerId, Task> tasks_;
  uint64_t last_sequence_ = 0;
};

}  // namespace kstage
