#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/command.h"
#include "results/chronicle.h"
#include "results/recording.h"
#include "results/replayer.h"
#include "results/run.h"
#include "results/store_feed.h"
#include "scenario/simulation.h"

// What `simulate` does for the close of its summary, --report, --record and --replay.
namespace kstage::cli {

struct SimulationOrder {
  // With the defaults that a replay brings: its start, its length, and the pack `kubelet`.
  Arguments arguments;
  std::optional<results::Demand> demand;
};

// An error has been printed.
std::expected<SimulationOrder, ExitCode> ReadSimulationOrder(const Arguments& given);

class SimulatedRun {
 public:
  // The simulation is loaded, has not run yet, and outlives the result.
  static Result<std::unique_ptr<SimulatedRun>> Begin(Simulation& simulation, SimulationOrder order);

  void OnFiring(const stage::Firing& firing);

  // Once the simulation is over: the lines that close its summary.
  std::string End();
  // After that: completes the files, and prints what has failed. `summary` is for the page.
  ExitCode Conclude(const std::string& summary);

 private:
  explicit SimulatedRun(Arguments arguments) : arguments_(std::move(arguments)) {}

  Arguments arguments_;
  results::Run run_;
  Value outcome_;
  std::optional<results::Chronicle> chronicle_;
  std::unique_ptr<results::RecordingWriter> file_;
  std::optional<results::StoreFeed> feed_;
  std::unique_ptr<Cluster> client_;
  std::optional<results::Replayer> replayer_;
};

}  // namespace kstage::cli
