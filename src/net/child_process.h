#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "net/unique_fd.h"

namespace kstage {

struct ProcessOptions {
  // The program, looked up on our PATH unless it has a slash, and its arguments.
  std::vector<std::string> command;
  // What the program is told that it is called, if not the first word of the command.
  std::string alias;
  // Changes to our environment, or to an empty one; nothing removes a variable.
  std::map<std::string, std::optional<std::string>> environment;
  bool inherits_environment = true;
  std::string folder;  // Empty means ours.
  // Descriptors that the child gets as its standard streams. -1 means /dev/null.
  int input = -1;
  int output = -1;
  int errors = -1;
  // Whether it leads a session. If its input is a terminal that no session has, it takes that.
  bool own_session = false;
  std::optional<uid_t> user;
  std::optional<gid_t> group;
};

// Another process. Every process that kstage starts is started here. It is killed when this object
// is destroyed, and a program also when the thread that started it ends. Every call blocks.
class ChildProcess {
 public:
  static Result<std::unique_ptr<ChildProcess>> Start(const ProcessOptions& options);
  // A program that outlives us, and holds none of our files. It begins once `record`, which is told
  // its pid, has succeeded.
  static Result<> StartDetached(const ProcessOptions& options,
                                const std::function<Result<>(pid_t)>& record);
  // A copy of this process, with this thread alone, that runs `work` and exits.
  static Result<std::unique_ptr<ChildProcess>> Fork(const std::function<void()>& work);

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
  static Result<std::unique_ptr<ChildProcess>> Launch(const ProcessOptions& options,
                                                      const std::function<Result<>(pid_t)>& record);

  pid_t pid_;
  std::optional<int> exit_code_;
};

// Turns this process into the program. Of the options, it takes the command and the environment. It
// returns only on failure.
Error ReplaceProcess(const ProcessOptions& options);

// The absolute path of a program in one of `folders`, which are written as in $PATH.
std::optional<std::string> FindProgram(const std::string& name, const std::string& folders);

// For a copy of this process: closes every descriptor from this one up.
void CloseFilesFrom(int first);

// Two connected sockets, which no program inherits unless it is given one.
Result<std::pair<UniqueFd, UniqueFd>> SocketPair();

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
