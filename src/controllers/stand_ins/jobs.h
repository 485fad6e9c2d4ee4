#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {

// Whether it is Complete or Failed.
bool JobHasFinished(const Value& job);
Write RemoveJobFinalizer(const ObjectKey& pod, const Value& uid);

// Runs Jobs. As in a real cluster, a finalizer keeps each pod until its Job has counted it.
class Jobs {
 public:
  Jobs(Runtime& runtime, const std::shared_ptr<Collection>& jobs, Pods& pods);

  // The failures since a Job's last success, which set its back-off.
  struct Streak {
    int64_t succeeded = 0;
    int64_t failed = 0;
    int64_t length = 0;
    Time last_failure;
  };

 private:
  void Reconcile(Turn& turn);

  Pods& pods_;
  absl::flat_hash_map<Value, Streak> streaks_;  // By UID.
  WorkloadController controller_;
  Collection::Listener jobs_;
};

}  // namespace kstage::stand_ins
