#pragma once

#include <optional>
#include <vector>

#include "kube/pod.h"
#include "results/entry.h"

// A pod's fate is how long each of its containers runs, time after time, and what it exits with. It
// is an object, from a container's name to a list of [milliseconds, exit code].
namespace kstage::results {

// Works out the fate of one pod from its versions. How it is stopped, once it is deleted or
// evicted, is the cluster's doing, and no part of that.
class FateReader {
 public:
  // Of a pod that is `found`, only the rest of its run counts.
  void See(PodView pod, Millis now, bool found);

  // Run times are divided by `speed`. A container that has not exited runs on, unless the pod's own
  // annotations say when it will.
  Value Fate(Millis now, double speed) const;
  // When it was deleted or evicted, if that was before it had ended.
  std::optional<Millis> stopped() const { return stopped_; }
  bool has_run() const { return has_run_; }
  // Null before it is seen.
  const Value& latest() const { return latest_; }

 private:
  struct Container {
    Value name;
    bool is_init = false;
    int64_t exits = 0;
    std::optional<Millis> running_since;
    std::optional<Time> started_at;
    std::vector<std::pair<Millis, int64_t>> runs;
  };

  void SeeContainer(Container& container, PodView pod, Millis now, bool found);
  Value RunsOf(const Container& container, Millis now, double speed) const;

  std::vector<Container> containers_;
  Value latest_;
  std::optional<Millis> stopped_;
  bool has_run_ = false;
};

// The annotations of the pack `kubelet` that a pod, or a template, lacks for its present run to go
// as the fate says.
Value AnnotationsFor(const Value& fate, PodView pod);

// The median in length, of those that end well if any does. Null if there are none.
Value TypicalFate(std::vector<Value> fates);

// A name for the pods of one owner that is the same in the recording and in its replay.
Value FamilyOf(PodView pod);
// That of the CronJob, if the family's Job is named as if one had made it; otherwise null.
Value CronFamilyOf(const Value& family);
// Which of its family a pod is, if that is known: its index in a Job, or its name in a StatefulSet.
Value PlaceInFamily(PodView pod);

}  // namespace kstage::results
