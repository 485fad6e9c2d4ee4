#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>

#include "net/child_process.h"

namespace kstage {

// A program that outlives us, known by its pid file. A second file holds the boot and the moment of
// its start, so a pid that has passed to another process is never taken for it.
class Daemon {
 public:
  explicit Daemon(std::filesystem::path pid_file) : pid_file_(std::move(pid_file)) {}

  // Runs the program in a session of its own, with both outputs
  // appended to `log`. It does not begin until it is on record.
  Result<> Start(ProcessOptions process, const std::string& log) const;

  const std::filesystem::path& pid_file() const { return pid_file_; }
  // Nothing unless it runs.
  std::optional<pid_t> pid() const;
  // Whether it ended other than by Stop.
  bool crashed() const;

  // Asks it to end, kills it after `grace`, and waits until it has gone.
  Result<> Stop(Duration grace) const;

 private:
  std::filesystem::path birth_file() const { return pid_file_.string() + ".birth"; }
  void Signal(int signal) const;
  bool EndsWithin(Duration time) const;

  std::filesystem::path pid_file_;
};

}  // namespace kstage
