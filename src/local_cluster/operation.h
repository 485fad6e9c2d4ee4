#pragma once

#include <functional>
#include <string>

#include "net/event_loop.h"

namespace kstage {

// The event loop of a command that blocks. From its creation, SIGINT, SIGTERM and SIGHUP make every
// wait fail instead of ending the process, so that the command can put things in order.
class Operation {
 public:
  Operation();

  EventLoop& loop() { return loop_; }
  // Waits fail once this much time has passed.
  void LimitTo(Duration time) { deadline_ = SaturatingAdd(loop_.Now(), time); }

  // Fails if it is interrupted, or out of time.
  Result<> Await(const std::function<bool()>& done);
  Result<> Pause(Duration time);
  // Allows waits again, for the work of putting things in order.
  void Resume();

 private:
  Result<> Check() const;

  EventLoop loop_;
  Time deadline_ = Time::max();
  bool interrupted_ = false;
};

// Tells on standard error how a long job goes: a line that is redrawn on a terminal, and elsewhere
// a line every few seconds.
class Progress {
 public:
  explicit Progress(std::string label, size_t total = 0);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Without a total, it shows the count, if any, and the time that has passed.
  void Advance(size_t count = 1);

 private:
  std::string label_;
  size_t total_;
  size_t done_ = 0;
  bool terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point shown_ = start_;
};

}  // namespace kstage
