#include "stage/active_stage.h"

#include <utility>

#include "base/log.h"

namespace kstage::stage {
namespace {

// For each Stage and kind of problem.
constexpr Duration kLogInterval = 1min;

Counter StageCounter(Runtime& runtime, const Stage& stage, std::string_view name,
                     const std::string& help) {
  return runtime.metrics().AddCounter(fmt::format("kstage_stage_{}_total", name), help,
                                      {{"stage", stage.name}});
}

}  // namespace

ActiveStage::ActiveStage(StagePtr stage, uint64_t id, Runtime& runtime, Observer& observer,
                         Callbacks callbacks, Memos* memos)
    : stage_(std::move(stage)),
      id_(id),
      salt_(Random(0).Fork(stage_->name).Next()),
      runtime_(runtime),
      observer_(observer),
      callbacks_(std::move(callbacks)),
      fired_(StageCounter(runtime, *stage_, "fired", "Runs that reached their end.")),
      failed_(StageCounter(runtime, *stage_, "failed", "Lasting failures and loops.")),
      retries_(StageCounter(runtime, *stage_, "retries", "Tries that failed and were put off.")),
      faults_(StageCounter(runtime, *stage_, "evaluation_errors", "Expressions that failed.")),
      suspended_gauge_(runtime.metrics().AddGauge(
          "kstage_stage_suspended", "1 while a kind that the Stage needs is unavailable.",
          {{"stage", stage_->name}})) {
  const Counter examined =
      StageCounter(runtime, *stage_, "candidates", "Related objects that indexes returned.");
  const auto open = [&](const KindRef& kind, bool ours_only, bool managed_fields) {
    auto collection =
        runtime.cache().Open(kind, {.ours_only = ours_only, .managed_fields = managed_fields});
    kinds_.emplace_back(collection,
                        Collection::Callbacks{.on_state = [this] { UpdateAvailability(); }});
    return collection;
  };
  open(stage_->kind, /*ours_only=*/true, stage_->reads_managed_fields);
  for (const Entry& entry : stage_->entries) {
    const bool same_node =
        entry.scope == Entry::Scope::kPodsOfNode || entry.scope == Entry::Scope::kNodeOfPod;
    // Whether an apply changes a member depends on the fields that it owns there.
    relations_.emplace_back(
        entry, open(entry.kind, same_node, stage_->reads_managed_fields || stage_->applies()),
        examined, std::bind_front(&ActiveStage::ReportFault, this));
  }
  const auto memo = [&](const Footprint& footprint) {
    return memos != nullptr ? memos->For(stage_->kind, footprint) : nullptr;
  };
  for (const Clause& clause : stage_->clauses) clause_memos_.push_back(memo(clause.footprint));
  for (const Variable& variable : stage_->variables)
    variable_memos_.push_back(memo(variable.footprint));
  for (const Step& step : stage_->steps) step_memos_.push_back(memo(step.footprint));
  UpdateAvailability();
}

void ActiveStage::UpdateAvailability() {
  const Collection* missing = nullptr;
  bool syncing = false;
  for (const Collection::Listener& kind : kinds_) {
    if (kind->state() == Collection::State::kUnavailable && missing == nullptr) missing = &*kind;
    syncing |= kind->state() == Collection::State::kSyncing;
  }
  const bool was_waiting = std::exchange(waiting_, syncing && missing == nullptr);
  const bool was_suspended = std::exchange(suspended_, missing != nullptr);
  if (was_waiting != waiting_ || was_suspended != suspended_) callbacks_.on_availability();
  if (was_suspended == suspended_) return;

  suspended_gauge_.Set(suspended_ ? 1 : 0);
  if (missing != nullptr) {
    suspension_ = missing->problem();
    observer_.OnProblem({Problem::Kind::kSuspended, stage_->name, suspension_});
  } else {
    Log(LogLevel::kInfo, "Stage \"{}\" is resumed", stage_->name);
  }
  callbacks_.on_health();
}

Health ActiveStage::health() const {
  if (suspended_) return {"Suspended", suspension_};
  if (failing_objects_ > 0) return {"Failing", failure_};
  return {};
}

void ActiveStage::ReportFiring(const Value& inputs, const Value& cause,
                               std::span<const Change> changes) {
  const Value& target = inputs.at(0);
  fired_.Increment();
  if (LogEnabled(LogLevel::kDebug)) {
    Log(LogLevel::kDebug, "Stage \"{}\" fired on {}", stage_->name, ObjectView(target).Describe());
  }
  observer_.OnFiring({*stage_, target, inputs, cause, changes});
}

void ActiveStage::ReportFault(const Fault& fault, const Value& object) {
  if (faults_muted_) return;
  faults_.Increment();
  const std::optional<int> skipped = TakeLogTurn(Problem::Kind::kEvaluation);
  if (!skipped) return;
  Report(Problem::Kind::kEvaluation, skipped,
         fmt::format("Stage \"{}\" cannot be evaluated on {}: {}", stage_->name,
                     ObjectView(object).Describe(), stage_->Place(*fault.path, fault.error)));
}

void ActiveStage::ReportDropped(const std::string& field, const Value& target) {
  // The keys of a map may be different each time.
  constexpr size_t kMostFields = 20;
  if (dropped_.size() == kMostFields || !dropped_.insert(field).second) return;
  Log(LogLevel::kWarning,
      "Stage \"{}\" on {} wrote {}, which the server dropped; check its spelling, its place and "
      "the subresource",
      stage_->name, ObjectView(target).Describe(), field);
}

void ActiveStage::ReportSetback(const Value& target, const std::string& cause) {
  const Time now = runtime_.executor().Now();
  if (now < next_setback_log_) return;
  next_setback_log_ = now + kLogInterval;
  Log(LogLevel::kWarning, "Stage \"{}\" is still trying on {}: {}", stage_->name,
      ObjectView(target).Describe(), cause);
}

std::unique_ptr<FailureMark> ActiveStage::ReportFailure(Problem::Kind kind, const Value& target,
                                                        const std::string& cause) {
  failed_.Increment();
  const bool loop = kind == Problem::Kind::kLoop;
  const std::string message =
      fmt::format("Stage \"{}\" {} on {}: {}", stage_->name, loop ? "loops" : "failed",
                  ObjectView(target).Describe(), cause);
  Report(kind, TakeLogTurn(kind), message);
  runtime_.writer().events().Record(
      Write::Event(target, "Warning", loop ? "StageLoop" : "StageFailed", message));
  if (failing_objects_++ == 0) {
    failure_ = message;
    callbacks_.on_health();
  }
  return std::make_unique<FailureMark>(lifetime_.Guard([this] {
    if (--failing_objects_ == 0) callbacks_.on_health();
  }));
}

std::optional<int> ActiveStage::TakeLogTurn(Problem::Kind kind) {
  LogTurn& turn = log_turns_.at(static_cast<size_t>(kind));
  const Time now = runtime_.executor().Now();
  if (now < turn.next) {
    ++turn.skipped;
    return std::nullopt;
  }
  turn.next = now + kLogInterval;
  return std::exchange(turn.skipped, 0);
}

void ActiveStage::Report(Problem::Kind kind, std::optional<int> skipped, std::string message) {
  if (skipped) {
    Log(kind == Problem::Kind::kEvaluation ? LogLevel::kWarning : LogLevel::kError, "{}{}", message,
        *skipped > 0 ? fmt::format(" (and {} more since the last report)", *skipped) : "");
  }
  observer_.OnProblem({kind, stage_->name, std::move(message)});
}

}  // namespace kstage::stage
