#pragma once

#include "base/executor.h"
#include "cluster/embedded/embedded_cluster.h"
#include "results/entry.h"

namespace kstage::results {

// Gives a sink all that an embedded cluster holds, and then each change that its watches would
// bring, within the write itself. So it is never behind, and adds no request to a simulation.
class StoreFeed {
 public:
  enum class Clock { kVirtual, kReal };

  // On the real clock, it also ticks every second.
  StoreFeed(Executor& executor, EmbeddedCluster& cluster, Sink sink, Clock clock);
  // It ticks a last time.
  ~StoreFeed();

  Millis now() const { return (executor_.SteadyNow() - start_) / 1ms; }

 private:
  void Tick();

  Executor& executor_;
  Sink sink_;
  Time start_;
  Timer timer_;
  Lifetime lifetime_;
};

}  // namespace kstage::results
