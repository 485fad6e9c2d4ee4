#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kube/pod.h"

// How an object is doing, in the words of a report.
namespace kstage::results {

// Why a pod is Pending, without the counts of nodes, so that pods which wait for the same have the
// same: "Insufficient cpu", "ImagePullBackOff".
std::string PendingReason(PodView pod);

// Whether it was evicted or preempted, or has been given up with its node.
bool IsEvicted(PodView pod);

struct Replicas {
  int64_t ready = 0;
  int64_t wanted = 0;
};
// Nothing if the object is no workload that keeps a number of pods running.
std::optional<Replicas> ReplicasOf(const Value& object);

// [word, note], such as ["Short", "2/3 ready"]; null for null. The word picks a colour.
Value StateOf(const Value& object);

}  // namespace kstage::results
