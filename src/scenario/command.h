#pragma once

#include <string>

#include "net/child_process.h"
#include "value/document.h"

namespace kstage {

// One of a Scenario's programs, or the command of a `run` step.
struct UserCommand {
  // `at` has passed its Form. `file` is the Scenario's.
  static UserCommand Read(const Cursor& at, std::string_view file);

  // Why it could not be started now; empty if it could.
  std::string WhyMissing() const;

  // A program's own, or else the command's first word.
  std::string name;
  ProcessOptions process;
  bool restart = false;
  Duration within = 10min;
};

}  // namespace kstage
