#include "runtime/runtime.h"

#include <algorithm>
#include <utility>

#include "runtime/controller.h"

namespace kstage {

Runtime::Runtime(Executor& executor, Cluster& cluster, Metrics& metrics, RuntimeOptions options)
    : executor_(executor),
      cluster_(cluster),
      metrics_(metrics),
      options_(options),
      discovery_(cluster),
      cache_(executor, cluster, discovery_, random().Fork("cache"), options.poll_interval),
      writer_(executor, cluster, discovery_, cache_, metrics, random().Fork("writer"),
              options.write_window) {
  writer_.set_on_room([this] {
    if (!std::ranges::all_of(controllers_, [](auto* c) { return c->queued() == 0; })) Dispatch();
  });
}

bool Runtime::idle() const { return writer_.idle() && (stopped_ || !dispatching_); }

void Runtime::Add(Controller& controller) {
  (controller.priority() == Priority::kDerived ? derivations_ : controllers_)
      .push_back(&controller);
}

void Runtime::Remove(Controller& controller) {
  std::erase(controllers_, &controller);
  std::erase(derivations_, &controller);
}

void Runtime::Dispatch() {
  if (std::exchange(dispatching_, true)) return;
  executor_.Post(lifetime_.Guard([this] {
    // Between batches the event loop gets to its sockets and timers.
    constexpr int kBatch = 128;
    const Time deadline = executor_.Now() + 20ms;
    Controller* next = nullptr;
    for (int count = 0; count < kBatch && (next = NextToRun()) != nullptr;) {
      if (next->priority() != Priority::kDerived) ++count;
      next->ReconcileNext();
      if (executor_.Now() > deadline) break;
    }
    dispatching_ = false;
    if (next != nullptr) Dispatch();
  }));
}

Controller* Runtime::NextToRun() {
  if (stopped_) return nullptr;
  const std::optional<size_t> urgent = NextInTurn(Priority::kUrgent);
  if (urgent && writer_.HasRoom(Priority::kUrgent)) return controllers_[turn_ = *urgent];
  const auto outdated = std::ranges::find_if(derivations_, &Controller::queued);
  if (outdated != derivations_.end()) return *outdated;
  // While an urgent key waits for room, so does every other plan.
  if (urgent || !writer_.HasRoom(Priority::kNormal)) return nullptr;
  const std::optional<size_t> normal = NextInTurn(Priority::kNormal);
  return normal ? controllers_[turn_ = *normal] : nullptr;
}

std::optional<size_t> Runtime::NextInTurn(Priority priority) const {
  for (size_t i = 1; i <= controllers_.size(); ++i) {
    const size_t index = (turn_ + i) % controllers_.size();
    const Controller& controller = *controllers_[index];
    if (controller.priority() == priority && controller.queued() > 0) return index;
  }
  return std::nullopt;
}

}  // namespace kstage
