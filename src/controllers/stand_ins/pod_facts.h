#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "kube/pod.h"
#include "value/value.h"

namespace kstage::stand_ins {

inline constexpr std::string_view kRevisionLabel = "controller-revision-hash";
inline constexpr std::string_view kJobFinalizer = "batch.kubernetes.io/job-tracking";
inline constexpr std::string_view kCompletionIndex = "batch.kubernetes.io/job-completion-index";

// All that an owner reads of a pod. It sleeps through changes that leave these the same.
struct PodFacts {
  // The facts as a value, to be kept in a collection; null for a pod without a controller.
  static Value Pack(const Value& pod);
  static PodFacts Unpack(const Value& packed);
  // The key of the family that packed facts belong to, and of the one that a workload has.
  static const Value& FamilyOf(const Value& packed) { return packed.at(0); }
  static Value FamilyUnder(ObjectView owner);

  bool ended() const { return HasEnded(phase); }
  bool active() const { return !ended() && !terminating; }

  Value name;
  Value uid;
  Value labels;
  // Where the pod is, or else the one node that it can go to; or null.
  Value home;
  Time created;
  // Rises with each pod that joins a family. It settles ties, and is not read from the pod.
  uint64_t serial = 0;
  // Empty unless it is Ready and has not ended.
  std::optional<Time> ready_since;
  // Its completion index in a Job, or its number in a StatefulSet; otherwise -1.
  int64_t ordinal = -1;
  int64_t restarts = 0;
  int64_t deletion_cost = 0;
  PodPhase phase = PodPhase::kPending;
  bool bound = false;
  bool terminating = false;
  bool has_job_finalizer = false;
  // Of a StatefulSet, under a name that gives it an ordinal there.
  bool is_member = false;
};

}  // namespace kstage::stand_ins
