#pragma once

#include <memory>

#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {

// Rolls Deployments out through ReplicaSets.
class Deployments {
 public:
  Deployments(Runtime& runtime, std::shared_ptr<Collection> deployments,
              std::shared_ptr<Collection> replica_sets, Families& families);

 private:
  void Reconcile(Turn& turn);

  Families& families_;
  std::shared_ptr<Collection> replica_sets_;
  Index owned_;
  Orphans orphans_;
  WorkloadController controller_;
};

}  // namespace kstage::stand_ins
