#include "base/virtual_executor.h"

#include <algorithm>

namespace kstage {

bool VirtualExecutor::RunUntil(const std::function<bool()>& done, Time deadline) {
  while (true) {
    while (!ready_.empty()) {
      Task task = std::move(ready_.front());
      ready_.pop_front();
      task();
    }
    const std::optional<Time> next = timers_.next();
    if (!next || *next > now_) {
      if (done()) return true;
      if (!ready_.empty()) continue;  // The condition itself has posted work.
      const std::optional<Time> due = timers_.next();
      if (!due || *due > deadline) {
        now_ = std::max(now_, deadline);
        return false;
      }
      now_ = std::max(now_, *due);
    }
    timers_.Pop()();
  }
}

}  // namespace kstage
