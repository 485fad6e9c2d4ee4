#pragma once

#include <span>
#include <string>

#include "engine/configuration.h"

namespace kstage {

struct CheckReport {
  // By place, and once each.
  Diagnostics diagnostics;
  size_t stages = 0;
  size_t scenarios = 0;
};

// Validates and lints the Stages, rules, Scenarios and manifests in files and folders, without a
// cluster. `shared` is loaded with each, and `earlier` is what was found on reading that.
CheckReport CheckFiles(std::span<const std::string> paths, ConfigurationSources shared,
                       Diagnostics earlier);

}  // namespace kstage
