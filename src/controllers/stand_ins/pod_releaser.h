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
  PodReleaser(Runtime& runtime, Pods& pods, std::vector<std::shared_ptr<Collection>> owners,
              std::shared_ptr<Collection> jobs);

 private:
  void OnPodChange(const ObjectKey& key, const Value& before, const Value& after);
  void OnJobChange(const ObjectKey& key, const Value& before, const Value& after);
  const Value& OwnerOf(const Value& pod) const;
  std::vector<Write> Releases(const Value& pod) const;

  Families& families_;
  std::vector<std::shared_ptr<Collection>> owners_;
  Controller controller_;
  Collection::Listener pods_;
  Collection::Listener jobs_;
};

}  // namespace kstage::stand_ins
