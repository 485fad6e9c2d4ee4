#pragma once

#include <chrono>
#include <cstddef>
#include <string>

namespace kstage {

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
