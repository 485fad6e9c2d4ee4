#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gateway/plan_file.h"
#include "scenario/player.h"

namespace kstage {

// Runs a Scenario again and again, to find faults under which its programs fail.
class FaultHunt {
 public:
  using Run = std::function<Outcome(uint64_t seed, const gateway::Orders&)>;

  struct Finding {
    // Of the first run that failed, or else of the last.
    Outcome outcome;
    uint64_t seed = 0;
    // If none failed, what was tried: "20 seeds, 183 faults".
    std::string summary;
  };
  struct Cause {
    // Empty if it fails without any.
    std::vector<gateway::Fault> faults;
    // How often they were tried, once they were chosen, and how often the run then failed.
    int tried = 0;
    int failed = 0;
  };

  // Once `interrupted` holds, it starts no more runs.
  FaultHunt(Run run, std::function<bool()> interrupted)
      : run_(std::move(run)), interrupted_(std::move(interrupted)) {}

  // Each seed has some of the kinds of faults and, unless one is given, a rate of its own. In all
  // three, it is a failure if no fault happened at all.
  Finding ByChance(uint64_t first_seed, uint64_t seeds, std::optional<double> rate,
                   const std::vector<gateway::Only>& only) const;
  // One run without faults, and then one for each write, with a crash just after it.
  Finding AtCrashPoints(uint64_t seed, const std::vector<gateway::Only>& only) const;
  Finding ByPlan(const gateway::PlanFile& plan, uint64_t runs) const;

  // Leaves out as many of a failed run's faults as it can, in a bounded number of runs.
  Cause CutDown(const Finding& failure) const;

 private:
  Run run_;
  std::function<bool()> interrupted_;
};

// Under a name that no other plan in the current folder has. Gives that name.
Result<std::string> SavePlan(const gateway::PlanFile& plan);

}  // namespace kstage
