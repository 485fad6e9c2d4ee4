#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "stage/active_stage.h"
#include "stage/contest.h"
#include "stage/loop_detector.h"
#include "stage/rendering.h"

namespace kstage::stage {

// What lanes need of their engine.
struct LaneContext {
  Runtime& runtime;
  Host& host;
  LoopDetector& loops;
  Time start_time;
};

// One object's place in one lane: the Stage that is pending or half run, and those that rest.
// Stages are remembered by id, so one that is edited or removed simply is not found again.
class Lane {
 public:
  using Stages = std::span<ActiveStage* const>;

  // A Stage that may write at `due`, if it still can then.
  struct Turn {
    Time due;
    ActiveStage* stage;
    // Absent for a run that is being resumed.
    std::optional<Evaluation> evaluation;
  };

  // Matches the lane's Stages. `cause` is the related object that woke the target, or null.
  std::optional<Turn> Decide(Stages stages, const Occasion& occasion, const Value& cause);

  // The writes of a turn that is due. Finish must follow.
  // If they cannot be rendered, that counts as a failed try: there are none, and the turn is put
  // off.
  std::optional<std::vector<Write>> Begin(Turn& turn, const LaneContext& context);
  void Finish(Stages stages, PlanResult result, const LaneContext& context);

  // The clock has been set by this much. What is pending is as far along as it was.
  void FollowClockStep(Duration step);

  // Whether there is nothing to remember.
  bool empty() const { return !pending_ && rests_.empty() && !looping_; }
  // The Stage that is pending or half run.
  struct Progress {
    uint64_t stage;
    Time start;
    Time due;
    // What its delay and its templates draw from.
    Random delay_random;
    Random render_random;
    int failures;
    std::string last_error;
    // The server has called its write invalid, so the next try waits for a change.
    bool rejected;
  };
  std::optional<Progress> pending() const;
  // Whether the lane is being backed off as a loop.
  bool looping() const { return looping_ != nullptr; }
  bool Rests(Evaluation& evaluation) const;

 private:
  // The winner of the last draw, until it has run to its end.
  struct Pending {
    uint64_t stage;
    Time start;
    Random random;
    Value cause;
    Time due;
    bool delayed = false;
    int conflicts = 0;
    int failures = 0;
    Value last_error;
    Time not_before = Time::min();
    std::unique_ptr<FailureMark> failure;
    bool rejected = false;
    // What it had to go on then. For a half-run Stage, null until the lane is next decided.
    Value rejected_inputs;

    // From its first try on: what it was rendered from, and what it has done and has yet to do.
    Value inputs;
    std::vector<Change> changes;
    std::vector<Write> unfinished;
    std::shared_ptr<void> writing;
  };
  // A Stage that has run on these inputs.
  struct Rest {
    uint64_t stage;
    Value inputs;
    bool confirmed = false;
  };

  bool Confirm(Evaluation& evaluation);
  bool StaysRejected(Evaluation& evaluation);
  size_t ChooseWinner(Contest& contest, const Occasion& occasion, const Value& cause);
  void Complete(ActiveStage& stage, const LaneContext& context);
  void PutOff(ActiveStage& stage, const ApiError& error, const LaneContext& context);

  std::optional<Pending> pending_;
  // The ids and weights of the contenders in the last draw.
  std::vector<std::pair<uint64_t, int64_t>> field_;
  uint64_t draws_ = 0;
  std::vector<Rest> rests_;
  Time not_before_ = Time::min();
  std::unique_ptr<FailureMark> looping_;
};

}  // namespace kstage::stage
