#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "gaps/survey.h"
#include "scenario/actor.h"
#include "scenario/assessment.h"
#include "scenario/drain.h"
#include "scenario/fence.h"
#include "scenario/programs.h"
#include "scenario/scenario.h"

namespace kstage {

// How one run of a Scenario ended.
struct Outcome {
  // Empty if it passed. Otherwise one line, with the place.
  std::string failure;
  // The same in full: the step, the difference, timelines and explanations. It is printable.
  std::string report;
  // On the cluster's clock.
  Duration elapsed{};
  // How many checks were weakened because of faults.
  int relaxed = 0;
  // How many times the engine crashed.
  int crashes = 0;
  // Of what was applied although a real server would refuse it, and of programs that never called.
  Diagnostics warnings;
  // What it used that the embedded cluster does not simulate.
  std::vector<Gap> gaps;
  // What befell the programs, and which of their writes landed.
  std::vector<gateway::Fault> faults;
  std::vector<gateway::Occasion> landed;

  bool passed() const { return failure.empty(); }
};

// Takes an engine and any programs through the steps of one Scenario, on a cluster that has its
// CRDs.
class Player final : private stage::Observer {
 public:
  struct Options {
    Venue venue = Venue::kEmbedded;
    uint64_t seed = 0;
    // May be empty. The run fails as soon as it holds.
    std::function<bool()> interrupted;
    // May be empty. Says why a real server would have refused an object that a step has applied.
    std::function<std::string(const Value& stored)> objections;
    // Needed if the Scenario has commands.
    std::optional<ProgramSetting> programs;
  };

  // The engine works through `engine_connection`, and all else through `cluster`.
  Player(const Scenario& scenario, Executor& executor, Cluster& cluster, Cluster& engine_connection,
         Ledger& ledger, Options options);

  // Call it once.
  Outcome Play();

  // Plays a crash: a new engine takes over, on this connection. It may be called from a task.
  void RestartEngine(Cluster& connection);
  // Stops the programs and the engine, and waits for their writes, so that the ledger has all that
  // they made.
  void Stop();

 private:
  using Step = Scenario::Step;

  void OnFiring(const stage::Firing& firing) override;
  void OnProblem(const stage::Problem& problem) override;

  Result<> Begin();
  void StartEngine();
  Result<> Take(const Step& step);
  Result<> Act(const Step& step);
  void NoteObjections(const Step& step, const Value& manifest, const Value& stored);
  Result<> Switch(const Step& step);
  Result<> Settle(const Step& last);
  Result<> Run(const Step& step);
  Result<> DrainNodes(const Step& step);
  Result<> Remember(const ObjectQuery& objects);
  Result<> Expect(const ObjectQuery& objects, const Expectation& expectation);
  Result<> ExpectUnderFaults(const ObjectQuery& objects, Expectation expectation);
  Result<> AwaitTruth(const ObjectQuery& objects, const Expectation& expectation);
  Result<> Hold(const ObjectQuery& objects, const Expectation& expectation,
                bool counts_answer = false);
  Evidence evidence() const { return {history_, changed_at_, saved_, executor_.Now()}; }
  bool Check(const ObjectQuery& objects, const Expectation& expectation);
  // False if the time runs out, and an error if the run cannot go on.
  Result<bool> Await(const std::function<bool()>& done, Duration patience, bool tick = false);
  std::string Details(const KindRef& kind);
  std::string IdleStages() const;

  const Scenario& scenario_;
  Executor& executor_;
  const Ledger& ledger_;
  Options options_;
  Random random_;
  // With the Stages and controllers that run now.
  Configuration configuration_;
  // For the steps that write, for those that look, and for the engine.
  Fence fence_;
  Fence onlooker_;
  Fence engine_fence_;
  History history_;
  Actor actor_;
  std::unique_ptr<Engine> engine_;
  std::optional<Programs> programs_;
  std::list<Drain> drains_;

  size_t step_ = 0;
  // The serial of the history at the start of the last step that changed anything.
  uint64_t changed_at_ = 0;
  bool just_changed_ = false;
  std::vector<cel::Datum> saved_;
  Assessment assessment_;
  // While something must hold, it hears of every change.
  std::function<void(const KindRef&)> guard_;
  std::set<std::string> fired_;
  std::string problem_;
  Diagnostics warnings_;
  int relaxed_ = 0;
  int crashes_ = 0;
};

// The kinds that a control plane makes on behalf of others.
std::span<const KindRef> OffspringKinds();

}  // namespace kstage
