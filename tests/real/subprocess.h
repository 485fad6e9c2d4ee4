#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "net/child_process.h"
#include "support/files.h"

namespace kstage::testing {

// How long a test waits for what should happen. It is generous, as machines may be busy.
inline constexpr Duration kPatience = 1min;

struct SubprocessOptions {
  std::string input;
  std::map<std::string, std::string> environment;
  std::string folder;
};

// What a program did.
struct Finished {
  int exit_code = 0;  // 128 plus the signal, if one ended it.
  std::string out;
  std::string err;
};

// A program that a test runs, and kills on destruction. Unless the options say otherwise, it has an
// empty home folder, and no variable that names a proxy, a kubeconfig or a cluster.
class Subprocess {
 public:
  // Throws if it cannot be started.
  explicit Subprocess(std::vector<std::string> command, const SubprocessOptions& options = {});

  // Runs it to its end. Throws if that takes too long.
  static Finished Run(std::vector<std::string> command, const SubprocessOptions& options = {});

  pid_t pid() const { return process_->pid(); }
  // What it has written so far.
  std::string out() const { return out_.Contents(); }
  std::string err() const { return err_.Contents(); }

  void Signal(int signal) const { process_->Signal(signal); }
  // The exit code; nothing if it still runs after `timeout`.
  std::optional<int> Wait(Duration timeout = kPatience) { return process_->Wait(timeout); }
  // Whether either stream holds `text`, before the program ends or the time is up.
  bool WaitForOutput(std::string_view text, Duration timeout = kPatience);

 private:
  ScratchFolder home_;
  MemoryFile out_;
  MemoryFile err_;
  std::unique_ptr<ChildProcess> process_;
};

}  // namespace kstage::testing
