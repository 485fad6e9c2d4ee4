#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/virtual_executor.h"
#include "cluster/embedded/embedded_cluster.h"
#include "controllers/stand_ins/stand_ins.h"
#include "engine/engine.h"
#include "scenario/first_contents.h"

namespace kstage {

// An embedded cluster on virtual time, and an engine that works on it.
class Simulation {
 public:
  explicit Simulation(uint64_t seed, Time start = VirtualExecutor::kDefaultStart);

  void Load(std::span<const Document> manifests, Diagnostics& diagnostics) {
    LoadManifests(cluster_, manifests, diagnostics);
  }
  void AddNodes(int count) { LoadNodes(cluster_, count); }

  // Starts an engine on a new connection. One that is running crashes first.
  void Start(Configuration configuration, stage::Observer* observer = nullptr, Faults faults = {});

  // Starts the stand-ins for the control plane, unless they run already. They have a connection of
  // their own, without faults, and outlast every engine. Their autoscalers go by `usage`.
  void StartStandIns(kubelet::UsageConfig usage = {});

  VirtualExecutor& executor() { return executor_; }
  EmbeddedCluster& cluster() { return cluster_; }
  // Both require Start.
  EmbeddedClient& client() { return *client_; }
  Engine& engine() { return *engine_; }

 private:
  Random random_;
  VirtualExecutor executor_;
  EmbeddedCluster cluster_;
  std::unique_ptr<EmbeddedClient> stand_ins_client_;
  std::unique_ptr<StandIns> stand_ins_;
  std::unique_ptr<EmbeddedClient> client_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace kstage
