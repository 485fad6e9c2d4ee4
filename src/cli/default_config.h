#pragma once

#include <unistd.h>

#include <optional>
#include <string>

#include "local_cluster/binaries.h"

namespace kstage::cli {

// The file that kwok and kwokctl read unasked, if there is one.
inline std::optional<std::string> DefaultConfigFile() {
  const std::string folder = Variable("KWOK_WORKDIR");
  std::string file = (folder.empty() ? Variable("HOME") + "/.kwok" : folder) + "/kwok.yaml";
  if (access(file.c_str(), F_OK) != 0) return std::nullopt;
  return file;
}

}  // namespace kstage::cli
