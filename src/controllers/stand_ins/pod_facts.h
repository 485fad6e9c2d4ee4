#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "schema/resource.h"
#include "value/value.h"

namespace kstage::stand_ins {

inline const KindRef kPod{"v1", "Pod"};
inline constexpr std::string_view kRevisionLabel = "controller-revision-hash";
inline constexpr std::string_view kJobFinalizer = "batch.kubernetes.io/job-tracking";
inline constexpr std::string_view kCompletionIndex = "batch.kubernetes.io/job-completion-index";

// The owner reference that has `controller: true`, or null.
const Value& ControllerOf(const Value& object);
// Whether the pod has succeeded or failed.
bool HasEnded(const Value& pod);
bool HasJobFinalizer(const Value& pod);
// Where the pod is, or else the one node that it can go to; or null.
const Value& HomeOf(const Value& pod);

// All that an owner reads of a pod. It sleeps through changes that leave these the same.
struct PodFacts {
  enum class Phase { kPending, kUnknown, kRunning, kSucceeded, kFailed };

  static PodFacts Of(const Value& pod);

  bool ended() const { return phase >= Phase::kSucceeded; }
  bool active() const { return !ended() && !terminating; }
  bool operator==(const PodFacts&) const = default;

  Value name;
  Value uid;
  Value labels;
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
  Phase phase = Phase::kPending;
  bool bound = false;
  bool terminating = false;
  bool has_job_finalizer = false;
};

}  // namespace kstage::stand_ins
