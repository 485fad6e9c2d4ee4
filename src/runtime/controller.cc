#include "runtime/controller.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/log.h"

namespace kstage {

Controller::Slot::Slot(Controller& controller, ObjectKey key)
    : Reader(controller.runtime_.NextReaderId()),
      controller(controller),
      key(std::move(key)),
      timer(controller.runtime_.executor()) {}

void Controller::Slot::Wake(const Value& changed) {
  if (cause.is_null()) cause = changed;
  controller.Enqueue(*this);
}

Controller::Controller(Runtime& runtime, std::string name, Priority priority, Reconciler reconciler)
    : runtime_(runtime),
      name_(std::move(name)),
      priority_(priority),
      reconciler_(std::move(reconciler)),
      random_(runtime.random().Fork(name_)),
      depth_(runtime.metrics().AddGauge("kstage_queue_depth", "Objects that wait for their turn.",
                                        {{"controller", name_}})),
      reconciles_(runtime.metrics().AddCounter("kstage_reconciles_total", "Objects evaluated.",
                                               {{"controller", name_}})) {
  runtime_.Add(*this);
}

Controller::~Controller() {
  depth_.Set(0);
  runtime_.Remove(*this);
}

Controller::Slot& Controller::SlotFor(const ObjectKey& key) {
  return slots_.For(key).try_emplace(key, *this, key).first->second;
}

void Controller::Enqueue(Slot& slot) {
  slot.woken_while_busy = slot.busy;
  if (slot.busy || std::exchange(slot.queued, true)) return;
  queue_.push_back(&slot);
  depth_.Set(static_cast<double>(queue_.size()));
  runtime_.Dispatch();
}

void Controller::ReconcileNext() {
  Slot& slot = *queue_.front();
  queue_.pop_front();
  depth_.Set(static_cast<double>(queue_.size()));
  reconciles_.Increment();
  slot.queued = false;
  slot.timer.Cancel();
  slot.Unsubscribe();
  const Value cause = std::exchange(slot.cause, {});
  Plan plan = reconciler_({.key = slot.key, .reader = slot, .cause = cause});
  if (slot.queued) return;  // It has woken itself, so its plan is out of date already.

  if (plan.writes.empty() && !plan.on_done) return Rest(slot, plan.revisit);
  slot.busy = true;
  auto done = [this, &slot, revisit = plan.revisit, on_done = std::move(plan.on_done),
               on_failure = std::move(plan.on_failure)](PlanResult result) mutable {
    if (on_failure && result.outcome != PlanResult::Outcome::kDone) on_failure(result);
    if (!on_done && result.outcome != PlanResult::Outcome::kDone) return Retry(slot, result);
    if (on_done) on_done(std::move(result));
    slot.busy = false;
    slot.failures = 0;
    if (on_done || slot.woken_while_busy) return Enqueue(slot);
    Rest(slot, revisit);
  };
  auto allowed = [ask = lifetime_.Guard([own = std::move(plan.allowed)](bool& answer) {
    answer = !own || own();
  })]() mutable {
    bool answer = false;
    ask(answer);
    return answer;
  };
  runtime_.writer().Execute(std::move(plan.writes), priority_, lifetime_.Guard(std::move(done)),
                            std::move(allowed));
}

void Controller::Rest(Slot& slot, std::optional<Time> revisit) {
  slot.failures = 0;
  if (revisit) {
    slot.timer.At(*revisit, [this, &slot] { Enqueue(slot); });
  } else if (!slot.subscribed()) {
    slots_.erase(ObjectKey(slot.key));
  }
}

void Controller::Retry(Slot& slot, const PlanResult& result) {
  const bool failed = result.outcome == PlanResult::Outcome::kFailed;
  // A message with a generated name differs each time, so repeats grow rarer.
  if (failed && !result.error.transient() && result.error.message != last_logged_ &&
      std::has_single_bit(static_cast<unsigned>(slot.failures) + 1)) {
    last_logged_ = result.error.message;
    Log(LogLevel::kWarning, "{}: cannot write for {}, will keep trying: {}", name_,
        slot.key.ToString(), result.error.message);
  }
  // A long plan that gets further each time is not failing for good.
  slot.failures = failed && result.wrote && result.error.transient() ? 1 : slot.failures + 1;
  const auto resume = [this, &slot] {
    slot.busy = false;
    Enqueue(slot);
  };
  constexpr int kFreeConflicts = 2;
  if (!failed && slot.failures <= kFreeConflicts) return resume();
  const Duration longest = priority_ == Priority::kUrgent ? 2s : 1min;
  const Duration wait = Backoff(slot.failures - 1, 100ms, longest, random_);
  slot.timer.After(std::max(wait, result.error.retry_after.value_or(0s)), resume);
}

}  // namespace kstage
