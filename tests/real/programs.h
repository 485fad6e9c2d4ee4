#pragma once

#include <stdexcept>
#include <string>

#include "net/child_process.h"
#include "support/values.h"

namespace kstage::testing {

// The path of a program of a conda environment's file. It is installed on first use, which may take
// longer than a Subprocess waits.
inline std::string ProgramFrom(const std::string& environment, const std::string& name) {
  const MemoryFile out;
  const auto script = Must(ChildProcess::Start({.command = {"scripts/environment.sh", environment},
                                                .output = out.fd(),
                                                .errors = STDERR_FILENO}));
  if (script->Wait(10min) != 0) throw std::runtime_error(name + " cannot be installed");
  const std::string prefix = out.Contents();
  return prefix.substr(0, prefix.find('\n')) + "/bin/" + name;
}

}  // namespace kstage::testing
