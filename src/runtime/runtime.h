#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/executor.h"
#include "base/metrics.h"
#include "base/random.h"
#include "cluster/client/discovery.h"
#include "cluster/cluster.h"
#include "runtime/cache.h"
#include "runtime/writer.h"

namespace kstage {

class Controller;

struct RuntimeOptions {
  uint64_t seed = 0;
  // For kinds that cannot be watched, and for computed ones.
  Duration poll_interval = 15s;
  // How many objects may have writes in flight.
  int write_window = 32;
};

// What all controllers share: the cache, the writer, and the turns that they take. It must outlive
// them. Destroying it at any moment is safe, and is what a crash looks like to the cluster.
class Runtime {
 public:
  Runtime(Executor& executor, Cluster& cluster, Metrics& metrics, RuntimeOptions options);

  Executor& executor() { return executor_; }
  Cluster& cluster() { return cluster_; }
  Metrics& metrics() { return metrics_; }
  Discovery& discovery() { return discovery_; }
  Cache& cache() { return cache_; }
  const Cache& cache() const { return cache_; }
  Writer& writer() { return writer_; }
  const RuntimeOptions& options() const { return options_; }
  // The root to fork from.
  Random random() const { return Random(options_.seed); }

  // No key is reconciled from now on. Plans in flight go on to their end.
  void StopReconciling() { stopped_ = true; }
  // Whether nothing is queued or in flight. Something may still be due later.
  bool idle() const;

 private:
  friend class Controller;

  void Add(Controller& controller);
  void Remove(Controller& controller);
  uint64_t NextReaderId() { return ++last_reader_id_; }
  // Sees to it that queued keys get their turn.
  void Dispatch();
  Controller* NextToRun();
  // The index of the next controller of this priority that has a key queued.
  std::optional<size_t> NextInTurn(Priority priority) const;

  Executor& executor_;
  Cluster& cluster_;
  Metrics& metrics_;
  RuntimeOptions options_;
  Discovery discovery_;
  Cache cache_;
  Writer writer_;
  std::vector<Controller*> controllers_;
  // Those of derived collections, each after the ones that it reads.
  std::vector<Controller*> derivations_;
  size_t turn_ = 0;
  uint64_t last_reader_id_ = 0;
  bool dispatching_ = false;
  bool stopped_ = false;
  Lifetime lifetime_;
};

}  // namespace kstage
