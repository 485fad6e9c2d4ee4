#pragma once

#include <memory>
#include <optional>

#include "net/child_process.h"
#include "net/janitor.h"

namespace kstage {

// A program and all that it starts, other than what leaves its process group. All of them are
// killed when this object is destroyed, or when this process ends in any way.
class ProcessGroup {
 public:
  static Result<std::unique_ptr<ProcessGroup>> Start(ProcessOptions options);
  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;
  ~ProcessGroup();

  void Signal(int signal) const;
  // As of ChildProcess::Wait, without waiting. What the program leaves behind is then killed.
  std::optional<int> ExitCode();

 private:
  explicit ProcessGroup(std::unique_ptr<ChildProcess> leader) : leader_(std::move(leader)) {}

  void KillAll();

  std::unique_ptr<ChildProcess> leader_;
  std::unique_ptr<Janitor> janitor_;
  bool killed_ = false;
};

}  // namespace kstage
