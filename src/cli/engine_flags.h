#pragma once

#include <vector>

#include "cli/command.h"
#include "engine/configuration.h"

// The flags of every command that loads Stages.
namespace kstage::cli {

// -c, --pack and -v.
std::vector<Flag> StageFlags();
// Those, and the flags of the simulated kubelet.
std::vector<Flag> EngineFlags();

// Sets the log level, reads the -c files, and configures from `documents`, them and the flags.
Configuration ConfigureFrom(const Arguments& arguments, std::vector<Document> documents,
                            Diagnostics& diagnostics);

// The objects of the -f files, and the configuration from them and the flags.
struct Manifests {
  std::vector<Document> objects;
  Configuration configuration;
};
Manifests ReadManifests(const Arguments& arguments, Diagnostics& diagnostics);

}  // namespace kstage::cli
