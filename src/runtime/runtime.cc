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

void Runtime::Dispatch() {
  if (std::exchange(dispatching_, true)) return;
  executor_.Post(lifetime_.Guard([this] {
    // Between batches the event loop gets to its sockets and timers.
    constexpr int kBatch = 128;
    const Time deadline = executor_.Now() + 20ms;
    Controller* next = nullptr;
    for (int count = 0; count < kBatch && (next = NextToRun()) != nullptr; ++count) {
      next->ReconcileNext();
      if (executor_.Now() > deadline) break;
    }
    dispatching_ = false;
    if (next != nullptr) Dispatch();
  }));
}

Controller* Runtime::NextToRun() {
  if (stopped_) return nullptr;
  for (const Priority priority : {Priority::kUrgent, Priority::kNormal}) {
    for (size_t i = 1; i <= controllers_.size(); ++i) {
      const size_t index = (turn_ + i) % controllers_.size();
      Controller* controller = controllers_[index];
      if (controller->priority() != priority || controller->queued() == 0) continue;
      // While an urgent key waits for room, so does everything else.
      if (!writer_.HasRoom(priority)) return nullptr;
      turn_ = index;
      return controller;
    }
  }
  return nullptr;
}

}  // namespace kstage
