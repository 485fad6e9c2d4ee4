#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/command.h"
#include "scenario/fault_hunt.h"
#include "scenario/junit.h"
#include "scenario/runner.h"

namespace kstage::cli {

// Runs Scenarios one by one as the flags of `kstage test` say, and prints how each went.
class Suite {
 public:
  struct Setting {
    ConfigurationSources shared;
    gateway::Odds odds;
    std::optional<gateway::PlanFile> plan;
    // Without one, they run on the embedded cluster.
    RealRunner* real = nullptr;
    std::vector<KindRef> served;
    // If given, it hears each run on the embedded cluster.
    results::Sink record;
    std::function<bool()> interrupted = [] { return false; };
  };

  Suite(const Arguments& arguments, Setting setting)
      : arguments_(arguments), setting_(std::move(setting)) {}

  // Returns whether it ran and failed.
  bool Add(const Document& document);
  ExitCode Conclude() const;

 private:
  bool injects() const;
  uint64_t runs() const;
  std::optional<Scenario> Read(const Document& document, TestCase& test);
  std::string WhySkipped(const Scenario& scenario) const;
  void PrintOnce(const Diagnostic& diagnostic);
  Outcome RunOnce(const Scenario& scenario, uint64_t seed, const gateway::Orders& orders = {});
  FaultHunt::Finding Repeat(const Scenario& scenario);
  void Hunt(const Scenario& scenario, TestCase& test);
  void Tell(const Scenario& scenario, const FaultHunt::Finding& finding, TestCase& test) const;
  std::string TimeOf(const Scenario& scenario, const Outcome& outcome) const;

  const Arguments& arguments_;
  Setting setting_;
  std::vector<TestCase> cases_;
  std::set<std::string> printed_;
};

// Whether the flags ask for faults that only programs can get.
bool AimsAtPrograms(const Arguments& arguments);

}  // namespace kstage::cli
