#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "net/unique_fd.h"

namespace kstage {

struct ProcessOptions {
  // The program, looked up on our PATH unless it has a slash, and its arguments.
  std::vector<std::string> command;
  // Changes to our environment; nothing removes a variable.
  std::map<std::string, std::optional<std::string>> environment;
  std::string folder;  // Empty means ours.
  // Descriptors that the child gets as its standard streams. -1 means /dev/null.
  int input = -1;
  int output = -1;
  int errors = -1;
  // Runs in the child, once it has its streams. It must not allocate, and fails by setting errno.
  std::function<bool()> prepare;
};

// Another program. It is killed when this object is destroyed, or when the thread that started it
// ends in any way. Every call blocks.
class ChildProcess {
 public:
  static Result<std::unique_ptr<ChildProcess>> Start(const ProcessOptions& options);
  explicit ChildProcess(pid_t pid) : pid_(pid) {}
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  pid_t pid() const { return pid_; }

  // Does nothing once the process is known to have ended, so a reused pid is never hit.
  void Signal(int signal) const;

  // The exit code, or 128 plus the signal that ended it; nothing if it still runs after `timeout`.
  std::optional<int> Wait(Duration timeout);

 private:
  pid_t pid_;
  std::optional<int> exit_code_;
};

// A file in memory to be a child's input or output. Unlike a pipe, it never blocks either side.
class MemoryFile {
 public:
  // Throws if the system is out of descriptors or memory.
  explicit MemoryFile(std::string_view contents = "");

  int fd() const { return fd_.get(); }
  std::string Contents() const;

 private:
  UniqueFd fd_;
};

}  // namespace kstage
