#pragma once

#include <memory>
#include <vector>

#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {

// Frees a pod from a controller that no longer selects it, and from the finalizer of a Job that
// will never count it.
class PodReleaser {
 public:
  // `owners` are the synced collections of the workloads that control pods.
  PodReleaser(Runtime& runtime, std::shared_ptr<Collection> pods,
              std::vector<std::shared_ptr<Collection>> owners, std::shared_ptr<Collection> jobs);

 private:
  Plan Reconcile(const Visit& visit);
  WorkloadView ControllerOf(PodView pod) const;

  std::shared_ptr<Collection> pods_;
  std::vector<std::shared_ptr<Collection>> owners_;
  // By UID, the Jobs that still count their pods.
  Index counting_jobs_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
