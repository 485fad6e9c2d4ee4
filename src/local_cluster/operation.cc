#include "local_cluster/operation.h"

#include <csignal>
#include <cstdio>

#include "base/log.h"

namespace kstage {

Operation::Operation() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    loop_.OnSignal(signal, [this] { interrupted_ = true; });
}

Result<> Operation::Check() const {
  if (interrupted_) return Fail("interrupted");
  if (loop_.Now() >= deadline_) return Fail("the time of --timeout is up");
  return {};
}

Result<> Operation::Await(const std::function<bool()>& done) {
  loop_.RunUntil([&] { return interrupted_ || done(); }, deadline_);
  return done() && !interrupted_ ? Result<>() : Check();
}

Result<> Operation::Pause(Duration time) {
  loop_.RunUntil([&] { return interrupted_; }, loop_.Now() + time);
  return Check();
}

void Operation::Resume() {
  interrupted_ = false;
  deadline_ = Time::max();
}

Progress::Progress(std::string label, size_t total)
    : label_(std::move(label)), total_(total), terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void Progress::Advance(size_t count) {
  done_ += count;
  const auto now = std::chrono::steady_clock::now();
  if (now - shown_ < (terminal_ ? 100ms : 5000ms) || !LogEnabled(LogLevel::kInfo)) return;
  shown_ = now;
  std::string line = label_ + ": ";
  if (total_ > 0) line += fmt::format("{} of {}, ", done_, total_);
  if (total_ == 0 && done_ > 0) line += fmt::format("{}, ", done_);
  line += fmt::format("{} s", (now - start_) / 1s);
  drawn_ = terminal_;
  std::fputs((terminal_ ? "\r\033[K" + line : line + "\n").c_str(), stderr);
}

}  // namespace kstage
