#pragma once

#include <array>
#include <functional>
#include <list>
#include <vector>

#include "base/executor.h"
#include "base/metrics.h"
#include "base/random.h"
#include "cluster/client/discovery.h"
#include "runtime/cache.h"
#include "runtime/event_recorder.h"
#include "runtime/write.h"

namespace kstage {

// Urgent plans, such as lease renewals, go ahead of all others and have their own window.
// Derived collections, which write nothing, come between the two.
enum class Priority { kUrgent, kNormal, kDerived };

// Carries out plans, each in order and up to its first failure. It guards the writes, skips those
// that would change nothing, and puts every answer in the cache before it reports. After a failure
// that leaves a write uncertain, the next try first asks the server whether it landed.
class Writer {
 public:
  using Done = std::move_only_function<void(PlanResult)>;

  // `window` is how many plans of each priority may be in flight.
  Writer(Executor& executor, Cluster& cluster, Discovery& discovery, Cache& cache, Metrics& metrics,
         Random random, int window);
  ~Writer();

  // `done` may be called inside this call, if nothing had to be sent. If `allowed` is given, it is
  // asked before each write, and a refusal is a passing failure of that write.
  void Execute(std::vector<Write> writes, Priority priority, Done done,
               std::function<bool()> allowed = nullptr);

  bool HasRoom(Priority priority) const;
  bool idle() const { return plans_.empty() && events_.in_flight() == 0; }
  // Called whenever there may be room again.
  void set_on_room(std::function<void()> on_room) { on_room_ = std::move(on_room); }

  EventRecorder& events() { return events_; }

 private:
  class Execution;

  Executor& executor_;
  Cluster& cluster_;
  Discovery& discovery_;
  Cache& cache_;
  Random random_;
  int window_;
  std::function<void()> on_room_;
  EventRecorder events_;
  std::list<Execution> plans_;
  std::array<int, 2> in_flight_{};
  Histogram latency_;
  Counter skipped_;
  Counter conflicts_;
  Counter failures_;
  Lifetime lifetime_;
};

}  // namespace kstage
