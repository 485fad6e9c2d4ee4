#pragma once

#include <memory>
#include <vector>

#include "cli/command.h"
#include "engine/configuration.h"
#include "scenario/simulation.h"

// The flags of every command that loads Stages.
namespace kstage::cli {

// -c, --pack, --controller and -v.
std::vector<Flag> StageFlags();
// Those, and the flags of the simulated kubelet.
std::vector<Flag> EngineFlags();
// What Stages and rules that come from the cluster may do.
std::vector<Flag> TrustFlags();

// `given` is the value of -v.
void ApplyLogLevel(const std::string& given, Diagnostics& diagnostics);

// Sets the log level, reads the -c files, and configures from `sources`, them and the flags.
Configuration ConfigureFrom(const Arguments& arguments, ConfigurationSources sources,
                            Diagnostics& diagnostics);

// For a kubelet on the real clock: a base pack's heartbeat is too slow to keep a node Ready without
// a Lease, so nodes get one unless the options say otherwise.
void DefaultToLeases(Configuration& configuration);

// The objects of the -f files with the CRDs that are missing, and the configuration from the rules
// among them and from the flags. It also checks --nodes.
struct ClusterInput {
  std::vector<Document> objects;
  Configuration configuration;
};
ClusterInput ReadClusterInput(const Arguments& arguments, Diagnostics& diagnostics);

// --nodes, --no-stand-ins, --start and --seed.
std::vector<Flag> SimulationFlags();

// A cluster with the objects of the -f files, and the configuration from them and the flags, for
// Simulation::Start. Neither is of use if there is an error among the diagnostics.
struct PreparedSimulation {
  std::unique_ptr<Simulation> simulation;
  Configuration configuration;
};
PreparedSimulation PrepareSimulation(const Arguments& arguments, Diagnostics& diagnostics);

}  // namespace kstage::cli
