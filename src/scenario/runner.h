#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "results/entry.h"
#include "scenario/fault_plan.h"
#include "scenario/player.h"

namespace kstage {

struct EmbeddedRun {
  uint64_t seed = 0;
  // With a plan, the checks that faults make meaningless are relaxed: see docs/scenarios.md.
  std::optional<FaultPlan> faults;
  // If given, it hears the run.
  results::Sink record;
};

// On a new embedded cluster with stand-ins, on virtual time. The same input gives the same outcome.
Outcome RunEmbedded(const Scenario& scenario, const EmbeddedRun& run = {});

// For a Scenario that has commands: on a new served cluster with stand-ins, on the real clock.
Outcome RunServed(const Scenario& scenario, uint64_t seed = 0, const gateway::Orders& orders = {},
                  const results::Sink& record = {});

// Runs Scenarios on a real cluster, one after the other. It changes only what they make.
class RealRunner {
 public:
  // Once `interrupted` holds, a run fails at once. Cleaning up goes on.
  RealRunner(Executor& executor, Cluster& cluster, std::function<bool()> interrupted = {})
      : executor_(executor), cluster_(cluster), interrupted_(std::move(interrupted)) {}

  // Scenarios that have commands need this first. The loop must be the runner's executor.
  void AdmitPrograms(EventLoop& loop, ClientConfig cluster);

  // Cleans up after the last run first. What this one makes stays until the next, or until Finish.
  Outcome Run(const Scenario& scenario, uint64_t seed = 0, const gateway::Orders& orders = {});

  // Removes the objects of the last run. The CRDs of its configuration stay, as the next may want
  // them too, and a server is slow to accept the first objects of a new CRD.
  Result<> CleanUp();
  // Removes those as well.
  Result<> Finish();

  // What the cluster serves now, each group's preferred version first.
  Result<std::vector<KindRef>> ServedKinds();

 private:
  struct InstalledCrd {
    Value manifest;
    Ledger ledger;
  };

  Result<> InstallCrds(const std::vector<Value>& crds);

  Executor& executor_;
  Cluster& cluster_;
  std::function<bool()> interrupted_;
  std::optional<ProgramSetting> programs_;
  std::optional<Ledger> ledger_;
  absl::flat_hash_set<Value> departed_;
  std::map<std::string, InstalledCrd> crds_;
};

}  // namespace kstage
