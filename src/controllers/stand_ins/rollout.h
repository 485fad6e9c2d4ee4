#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "kube/workload.h"

// How many replicas each ReplicaSet of a Deployment should have next.
namespace kstage::stand_ins {

inline constexpr std::string_view kRevisionNote = "deployment.kubernetes.io/revision";
inline constexpr std::string_view kDesiredNote = "deployment.kubernetes.io/desired-replicas";
inline constexpr std::string_view kMostNote = "deployment.kubernetes.io/max-replicas";

struct Rollout {
  struct Set {
    explicit Set(Value replica_set);

    // The number in an annotation, or 0.
    int64_t note(std::string_view key) const;
    WorkloadView view() const { return WorkloadView(object); }
    // Without the pods that it is about to delete.
    int64_t available() const;

    Value object;  // Null for one that has yet to be made.
    int64_t size;  // Starts as its spec.replicas, and ends as what it should be.
  };

  // `old` is in order of age.
  Rollout(WorkloadView deployment, Set current, std::vector<Set> old);

  // Whether the Deployment's replicas have changed since the sets were last sized.
  bool IsRescaled() const;
  // Follows the Deployment's replicas without moving the rollout on.
  void Rescale();
  void RollOn();

  int64_t TotalSize() const;
  // The sum of one count over all sets.
  int64_t Total(int64_t (ReplicaCounts::*count)() const) const;

  int64_t replicas;
  bool recreates;
  int64_t max_surge = 0;
  int64_t max_unavailable = 0;
  Set current;
  std::vector<Set> old;
};

}  // namespace kstage::stand_ins
