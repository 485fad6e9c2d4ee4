#include "stage/lane.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "stage/timing.h"

namespace kstage::stage {
namespace {

using Outcome = PlanResult::Outcome;

constexpr int kConflictsUntilUnguarded = 3;
constexpr Duration kFirstRetry = 200ms;
constexpr Duration kLongestRetry = 1min;
// A failure that should pass by itself is mentioned if it has not after this many tries.
constexpr int kTransientFailuresUntilWarning = 8;
// A loop by way of another controller is not recognised as one, but it must not stop virtual time.
constexpr int kMostFiringsAtOneInstant = 1000;

ActiveStage* FindStage(Lane::Stages stages, uint64_t id) {
  const auto found = std::ranges::find(stages, id, &ActiveStage::id);
  return found == stages.end() ? nullptr : *found;
}

// The object that woke the target, if it bears on this Stage; else a member that it needs.
Value CauseOf(Evaluation& evaluation, const Value& woken_by) {
  const std::vector<Entry>& entries = evaluation.stage().entries;
  for (const Entry& entry : entries) {
    if (entry.kind.kind == ObjectView(woken_by).kind()) return woken_by;
  }
  for (size_t i = entries.size(); i-- > 0;) {
    if (entries[i].min > 0) return evaluation.Set(i).value_or(Value()).at(0);
  }
  return {};
}

// Whether something that the run wrote has been removed by someone else already. Its sets may then
// look as they did before, although its work is undone.
bool WasOvertaken(std::span<const Change> changes, const Cache& cache) {
  return std::ranges::any_of(changes, [&](const Change& change) {
    if (change.after.is_null()) return false;
    for (const auto& home : cache.Covering(change.kind, change.key.ns.str())) {
      const Collection& objects = home->collection;
      if (!objects.subset().Contains(change.after)) continue;
      return objects.synced() && objects.Find(change.key).is_null();
    }
    return false;
  });
}

}  // namespace

std::optional<Lane::Turn> Lane::Decide(Stages stages, const Occasion& occasion,
                                       const Value& cause) {
  if (pending_ && !pending_->unfinished.empty()) {
    if (ActiveStage* stage = FindStage(stages, pending_->stage)) {
      if (pending_->rejected) {
        Evaluation evaluation(*stage, occasion);
        if (StaysRejected(evaluation)) return std::nullopt;
      }
      return Turn{.due = pending_->not_before, .stage = stage};
    }
    pending_.reset();
  }
  Contest contest = Judge(stages, occasion, std::bind_front(&Lane::Confirm, this));
  if (contest.hold == Contest::Hold::kWaiting) return std::nullopt;
  std::erase_if(rests_, [](Rest& rest) { return !std::exchange(rest.confirmed, false); });
  if (contest.contenders.empty()) {
    pending_.reset();
    if (occasion.now >= not_before_) looping_.reset();
    return std::nullopt;
  }

  Evaluation& winner = contest.contenders[ChooseWinner(contest, occasion, cause)].evaluation;
  if (pending_->rejected && StaysRejected(winner)) return std::nullopt;
  Duration delay{};
  if (winner.stage().delay) {
    // As of its start, so that the same values of `durationFrom` always give the same time.
    Evaluation at_start(winner.active(),
                        {occasion.target, pending_->start, pending_->random, occasion.reader});
    const DelayRange range = DelayOf(at_start);
    delay = Random(pending_->random).Between(range.low, range.high);
  }
  pending_->delayed = delay > 0s;
  pending_->due =
      std::max({SaturatingAdd(pending_->start, delay), pending_->not_before, not_before_});
  return Turn{.due = pending_->due, .stage = &winner.active(), .evaluation = std::move(winner)};
}

bool Lane::StaysRejected(Evaluation& evaluation) {
  const Value inputs = evaluation.Inputs();
  if (pending_->rejected_inputs.is_null()) pending_->rejected_inputs = inputs;
  return pending_->rejected = inputs == pending_->rejected_inputs;
}

void Lane::FollowClockStep(Duration step) {
  not_before_ = SaturatingAdd(not_before_, step);
  if (!pending_) return;
  for (Time* time : {&pending_->start, &pending_->due, &pending_->not_before}) {
    *time = SaturatingAdd(*time, step);
  }
}

size_t Lane::ChooseWinner(Contest& contest, const Occasion& occasion, const Value& cause) {
  std::vector<std::pair<uint64_t, int64_t>> field;
  field.reserve(contest.contenders.size());
  for (const Contender& contender : contest.contenders) {
    field.emplace_back(contender.evaluation.active().id(), contender.weight);
  }
  if (pending_ && field == field_) {
    return std::ranges::find(field, pending_->stage, [](auto& f) { return f.first; }) -
           field.begin();
  }
  field_ = std::move(field);
  const Random random = occasion.random.Fork(++draws_);
  const size_t winner =
      Draw(contest.contenders, random.Fork(contest.contenders[0].evaluation.stage().lane));
  Evaluation& evaluation = contest.contenders[winner].evaluation;
  if (!pending_ || pending_->stage != evaluation.active().id()) {
    pending_ = Pending{.stage = evaluation.active().id(),
                       .start = occasion.now,
                       .random = random.Fork(evaluation.active().salt()),
                       .cause = CauseOf(evaluation, cause)};
  }
  return winner;
}

bool Lane::Rests(Evaluation& evaluation) const {
  const auto rest = std::ranges::find(rests_, evaluation.active().id(), &Rest::stage);
  return rest != rests_.end() && rest->inputs == evaluation.Inputs();
}

bool Lane::Confirm(Evaluation& evaluation) {
  if (!Rests(evaluation)) return false;
  return std::ranges::find(rests_, evaluation.active().id(), &Rest::stage)->confirmed = true;
}

std::optional<Lane::Progress> Lane::pending() const {
  if (!pending_) return std::nullopt;
  return Progress{.stage = pending_->stage,
                  .start = pending_->start,
                  .due = std::max(pending_->due, pending_->not_before),
                  .delay_random = pending_->random,
                  .render_random = pending_->random.Fork(1),
                  .failures = pending_->failures,
                  .last_error = std::string(pending_->last_error.str()),
                  .rejected = pending_->rejected};
}

std::optional<std::vector<Write>> Lane::Begin(Turn& turn, const LaneContext& context) {
  if (!turn.evaluation) return std::exchange(pending_->unfinished, {});
  pending_->inputs = turn.evaluation->Inputs();
  Result<std::vector<Write>> writes =
      Render(*turn.evaluation, {context.host, context.start_time, pending_->random.Fork(1)});
  if (!writes) {
    PutOff(*turn.stage, {.code = 400, .message = writes.error().message}, context);
    turn.due = pending_->not_before;
    return std::nullopt;
  }
  if (pending_->conflicts >= kConflictsUntilUnguarded) {
    for (Write& write : *writes) {
      if (write.guard_only_if_first) write.resource_version = {};
    }
  }
  pending_->writing = context.loops.Expect(*writes);
  return *std::move(writes);
}

void Lane::Finish(Stages stages, PlanResult result, const LaneContext& context) {
  ActiveStage* stage = FindStage(stages, pending_->stage);
  if (stage == nullptr) return pending_.reset();
  pending_->writing.reset();
  pending_->changes.append_range(result.changes);
  for (const std::string& field : result.dropped)
    stage->ReportDropped(field, pending_->inputs.at(0));
  switch (result.outcome) {
    case Outcome::kDone:
      return Complete(*stage, context);
    case Outcome::kConflict:
      // Only a member that keeps changing can conflict beyond this.
      if (++pending_->conflicts > 2 * kConflictsUntilUnguarded) {
        PutOff(*stage, {.code = 0, .message = result.error.message}, context);
      }
      return;
    case Outcome::kFailed:
      break;
  }
  const Write& failed = result.remaining[0];
  if (failed.follows_success || failed.uncertain)
    pending_->unfinished = std::move(result.remaining);
  pending_->rejected = result.error.code == 422;
  pending_->rejected_inputs = pending_->unfinished.empty() ? pending_->inputs : Value();
  PutOff(*stage, result.error, context);
}

void Lane::Complete(ActiveStage& stage, const LaneContext& context) {
  Pending run = *std::exchange(pending_, std::nullopt);
  const Value& target = run.inputs.at(0);
  stage.ReportFiring(run.inputs, run.cause, run.changes);
  if (!WasOvertaken(run.changes, context.runtime.cache())) {
    std::erase_if(rests_, [&](const Rest& rest) { return rest.stage == run.stage; });
    rests_.push_back({.stage = run.stage, .inputs = run.inputs});
  }

  const Time now = context.runtime.executor().Now();
  if (run.changes.empty()) return;
  const LoopDetector::Verdict verdict =
      context.loops.Record({stage.stage().name, run.inputs, run.changes, run.delayed}, now);
  if (verdict.streak < LoopDetector::kLoop) {
    looping_.reset();
    if (verdict.at_this_instant >= kMostFiringsAtOneInstant) not_before_ = now + 1s;
    return;
  }
  not_before_ = now + Backoff(verdict.streak - LoopDetector::kLoop, 1s, kLongestRetry, run.random);
  if (looping_) return;
  looping_ = stage.ReportFailure(
      Problem::Kind::kLoop, target,
      fmt::format(
          "{} firings without a delay, each caused by the one before (Stages: {}); make the "
          "selector stop matching, or add a delay",
          LoopDetector::kLoop, fmt::join(verdict.stages, ", ")));
}

void Lane::PutOff(ActiveStage& stage, const ApiError& error, const LaneContext& context) {
  Pending& run = *pending_;
  Random random = run.random.Fork(2 + run.failures);
  const Duration wait = Backoff(run.failures++, kFirstRetry, kLongestRetry, random);
  run.not_before =
      context.runtime.executor().Now() + std::max(wait, error.retry_after.value_or(0s));
  run.last_error = error.message;
  stage.CountRetry();
  if (!error.transient()) {
    if (!run.failure) {
      run.failure = stage.ReportFailure(Problem::Kind::kFailure, run.inputs.at(0), error.message);
    }
  } else if (run.failures == kTransientFailuresUntilWarning) {
    stage.ReportSetback(run.inputs.at(0), error.message);
  }
}

}  // namespace kstage::stage
