#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "real/subprocess.h"

namespace kstage::testing {

// The command line that runs the binary of this build.
inline std::vector<std::string> KstageCommand(std::vector<std::string> arguments) {
  const std::string self = std::filesystem::read_symlink("/proc/self/exe");
  arguments.insert(arguments.begin(), self.substr(0, self.rfind("/tests/")) + "/kstage");
  return arguments;
}

inline Finished Kstage(std::vector<std::string> arguments, const SubprocessOptions& options = {}) {
  return Subprocess::Run(KstageCommand(std::move(arguments)), options);
}

}  // namespace kstage::testing
