#pragma once

#include <unistd.h>

#include <optional>
#include <string>

#include "base/environment.h"

namespace kstage::cli {

// The file that kwok and kwokctl read unasked, if there is one.
inline std::optional<std::string> DefaultConfigFile() {
  const std::string folder = EnvironmentVariable("KWOK_WORKDIR");
  std::string file = (folder.empty() ? EnvironmentVariable("HOME") + "/.kwok" : folder) + "/kwok.yaml";
  if (access(file.c_str(), F_OK) != 0) return std::nullopt;
  return file;
}

}  // namespace kstage::cli
