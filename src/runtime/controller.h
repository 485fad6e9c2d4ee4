#pragma once

#include <absl/container/node_hash_map.h>

#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/sharded.h"
#include "runtime/reader.h"
#include "runtime/runtime.h"
#include "runtime/write.h"

namespace kstage {

// What a reconciler wants done.
struct Plan {
  std::vector<Write> writes;
  // When to come back, if nothing wakes the key before.
  std::optional<Time> revisit;
  // If given, it hears how the writes went and is in charge of retries: the key is reconciled again
  // at once. Otherwise a conflict or a failure brings the key back after a back-off.
  std::move_only_function<void(PlanResult)> on_done;
  // If given, it hears of a conflict or a failure, and leaves the retry to the controller.
  std::move_only_function<void(const PlanResult&)> on_failure;
  // If given, it is asked before each write, as whether a Lease is still ours. A plan always ends
  // with its controller.
  std::function<bool()> allowed;
};

// One turn of a reconciler.
struct Visit {
  const ObjectKey& key;
  // For every reading of the cache. What the last turn read is forgotten.
  Reader& reader;
  // The object whose change woke the key through something it read; null if none did.
  const Value& cause;
};

// A queue of keys, and the reconciler that they are for. Wake-ups of a key coalesce. A key is
// reconciled only when the writer has room for its plan, and not while its last one is in flight.
class Controller {
 public:
  // A function of the cache, with no I/O of its own.
  using Reconciler = std::function<Plan(const Visit&)>;

  Controller(Runtime& runtime, std::string name, Priority priority, Reconciler reconciler);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;
  ~Controller();

  void Wake(const ObjectKey& key) { Enqueue(SlotFor(key)); }

  Priority priority() const { return priority_; }
  size_t queued() const { return queue_.size(); }

 private:
  friend class Runtime;

  // Exists only while its key is queued, in flight, subscribed or due later.
  struct Slot final : Reader {
    Slot(Controller& controller, ObjectKey key);
    void Wake(const Value& changed) override;

    Controller& controller;
    ObjectKey key;
    Value cause;
    Timer timer;
    int failures = 0;
    bool queued = false;
    bool busy = false;  // In flight, or waiting out a back-off.
    bool woken_while_busy = false;
  };

  Slot& SlotFor(const ObjectKey& key);
  void Enqueue(Slot& slot);
  void ReconcileNext();
  void Retry(Slot& slot, const PlanResult& result);
  void Rest(Slot& slot, std::optional<Time> revisit);

  Runtime& runtime_;
  std::string name_;
  Priority priority_;
  Reconciler reconciler_;
  Random random_;
  Sharded<absl::node_hash_map<ObjectKey, Slot>> slots_;
  std::deque<Slot*> queue_;
  std::string last_logged_;
  Gauge depth_;
  Counter reconciles_;
  Lifetime lifetime_;
};

}  // namespace kstage
