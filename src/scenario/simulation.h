#pragma once

#include <memory>
#include <span>

#include "base/virtual_executor.h"
#include "cluster/embedded/embedded_cluster.h"
#include "engine/engine.h"

namespace kstage {

// An embedded cluster on virtual time, and an engine that works on it.
class Simulation {
 public:
  explicit Simulation(uint64_t seed, Time start = VirtualExecutor::kDefaultStart);

  // Stores manifests as they stand, CRDs first, and reports those that it cannot.
  void Load(std::span<const Document> manifests, Diagnostics& diagnostics);

  // Starts an engine on a new connection. One that is running crashes first.
  void Start(Configuration configuration, stage::Observer* observer = nullptr, Faults faults = {});

  VirtualExecutor& executor() { return executor_; }
  EmbeddedCluster& cluster() { return cluster_; }
  // Both require Start.
  EmbeddedClient& client() { return *client_; }
  Engine& engine() { return *engine_; }

 private:
  Random random_;
  VirtualExecutor executor_;
  EmbeddedCluster cluster_;
  std::unique_ptr<EmbeddedClient> client_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace kstage
