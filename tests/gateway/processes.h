#pragma once

#include <string>

#include "base/file.h"

namespace kstage::testing {

// `pid` may end in a newline. One that only waits to be reaped has ended.
inline bool HasEnded(const std::string& pid) {
  const Result<std::string> status = ReadFile(fmt::format("/proc/{}/stat", std::stoi(pid)));
  return !status || status->contains(") Z ");
}

}  // namespace kstage::testing
