#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/virtual_executor.h"
#include "cluster/embedded/embedded_cluster.h"
#include "controllers/stand_ins/stand_ins.h"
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

  // Starts the stand-ins for the control plane, unless they run already. They have a connection of
  // their own, without faults, and outlast every engine.
  void StartStandIns();

  // Loads `count` more nodes, named node-0, node-1 and so on past the names that are taken. Each
  // has 32 CPUs, 256Gi, room for 110 pods, an address and a pod CIDR. A Stage must make it Ready.
  void AddNodes(int count);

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

// Gives those of a simulation's manifests that configure kstage, and leaves the cluster's objects.
std::vector<Document> TakeRules(std::vector<Document>& objects);
// Adds the CRDs that have no namesake among the objects.
void AddMissingCrds(std::span<const Value> crds, std::vector<Document>& objects);

}  // namespace kstage
