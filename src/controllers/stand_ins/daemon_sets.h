#pragma once

#include <absl/container/btree_map.h>

#include <memory>

#include "controllers/stand_ins/revisions.h"
#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {

// Runs a pod of each DaemonSet on each node that suits it. A turn looks only at the nodes where
// something has changed.
class DaemonSets {
 public:
  DaemonSets(Runtime& runtime, const std::shared_ptr<Collection>& daemon_sets,
             std::shared_ptr<Collection> nodes, Pods& pods, Revisions& revisions);
  ~DaemonSets();

 private:
  class Survey;

  void Reconcile(Turn& turn);
  void OnNodeChange(const ObjectKey& key, const Value& before, const Value& after);
  void OnPodChange(const ObjectKey& key, const Value& before, const Value& after);

  Pods& pods_;
  Revisions& revisions_;
  absl::btree_map<ObjectKey, std::unique_ptr<Survey>> surveys_;
  WorkloadController controller_;
  Collection::Listener daemon_sets_;
  Collection::Listener nodes_;
  Collection::Listener pod_changes_;
};

}  // namespace kstage::stand_ins
