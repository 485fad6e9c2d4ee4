#pragma once

#include <memory>

#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {

// Rolls Deployments out through ReplicaSets.
class Deployments {
 public:
  Deployments(Runtime& runtime, std::shared_ptr<Collection> deployments,
              std::shared_ptr<Collection> replica_sets, Pods& pods);

 private:
  void Reconcile(Turn& turn);

  Pods& pods_;
  std::shared_ptr<Collection> replica_sets_;
  Index owned_;
  Orphans orphans_;
  WorkloadController controller_;
};

}  // namespace kstage::stand_ins
