#include "base/progress.h"

#include <unistd.h>

#include <cstdio>

#include "base/log.h"
#include "base/time.h"

namespace kstage {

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
