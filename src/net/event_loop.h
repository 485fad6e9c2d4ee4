#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/executor.h"
#include "base/result.h"
#include "net/unique_fd.h"

namespace kstage {

// The executor of the real world: the wall clock, sockets and signals. It must outlive everything
// that uses it. Making one sets the process to ignore SIGPIPE.
//
// A turn runs the timers that are due, then urgent tasks and then posted ones (of each a bounded
// number, so that input is not starved), then the end-of-turn tasks. RunUntil asks its condition
// after every turn, and at least ten times a second.
class EventLoop final : public Executor {
 public:
  explicit EventLoop(std::function<Time()> wall_clock = std::chrono::system_clock::now);
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop() override;

  Time Now() const override;
  Duration clock_steps() const override;
  void Post(Task task) override;
  TimerId Schedule(Time when, Task task) override;
  void Cancel(TimerId timer) override;
  bool RunUntil(const std::function<bool()>& done, Time deadline) override;

  // It does not wait behind posted tasks, however many there are.
  void PostUrgent(Task task);

  // For work that is cheaper in bulk, such as sending what the tasks of this turn have queued.
  void AtEndOfTurn(Task task);

  // The next time that it has nothing to do, it leaves its sockets alone for this long, unless a
  // timer is due sooner. What arrives meanwhile is then handled in one go.
  void Linger(Duration duration);

  // From now on the signal runs `handler` as a task, and no longer has its default effect.
  void OnSignal(int signal, std::function<void()> handler);

  // Runs `work` on a thread of its own, and then `done` on the loop. `work` must own what it uses
  // and touch no Value. It is not waited for: if the loop is destroyed first, `done` is dropped.
  void RunBlocking(std::move_only_function<Result<std::string>()> work,
                   std::move_only_function<void(Result<std::string>)> done);

 private:
  friend class Descriptor;
  struct State;

  void RunTurn();

  std::unique_ptr<State> state_;
};

// A file descriptor whose readiness the loop can wait for.
class Descriptor {
 public:
  Descriptor(EventLoop& loop, UniqueFd fd);
  ~Descriptor();

  int fd() const;

  // The task runs once, also on an error or a hang-up, unless this object is destroyed first.
  void WhenReadable(Task task);
  void WhenWritable(Task task);

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace kstage
