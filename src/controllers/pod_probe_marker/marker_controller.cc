#include "controllers/pod_probe_marker/marker_controller.h"

#include <algorithm>
#include <utility>

#include "controllers/pod_probe_marker/api.h"
#include "controllers/pod_probe_marker/validation.h"

namespace kstage::probes {
namespace {

// A count is written once it has stood still this long, or when the last write is that old.
constexpr Duration kSettled = 1s;
constexpr Duration kLongestSilence = 10s;

Write SetFinalizers(const Value& marker, std::span<const Value> finalizers) {
  return Write::GuardedPatch(
      marker, Value().WithPath({"metadata", "finalizers"}, Value::Array(finalizers)));
}

}  // namespace

MarkerController::MarkerController(Runtime& runtime, Matches& matches)
    : clock_(runtime.executor()),
      matches_(matches),
      controller_(runtime, "PodProbeMarkers", Priority::kNormal,
                  std::bind_front(&MarkerController::Reconcile, this)),
      on_marker_(controller_, matches.markers) {}

Plan MarkerController::Reconcile(const Visit& visit) {
  const Value& marker = matches_.markers->Find(visit.key);
  if (marker.is_null()) paces_.erase(visit.key);
  if (marker.is_null() || !matches_.Complete(visit.reader)) return {};
  const MarkerView view(marker);
  std::vector<Value> finalizers(std::from_range, view.finalizers());
  const bool had_finalizer = std::erase(finalizers, Value(kFinalizer)) > 0;
  if (view.terminating()) {
    if (!had_finalizer || matches_.listings.IsListed(visit.key, visit.reader)) return {};
    if (const auto until = matches_.listings.ProposedUntil(visit.key, visit.reader))
      return {.revisit = until};
    return {.writes = {SetFinalizers(marker, finalizers)}};
  }

  const std::string problems = Validate(marker);
  if (problems.empty() && !had_finalizer) {
    finalizers.emplace_back(kFinalizer);
    return {.writes = {SetFinalizers(marker, finalizers)}};
  }
  Plan plan = Report(view, visit.reader);
  if (!problems.empty() && view.observed_generation() != view.generation()) {
    plan.writes.insert(plan.writes.begin(),
                       Write::Event(marker, "Warning", "InvalidSpec", problems));
  }
  return plan;
}

Plan MarkerController::Report(MarkerView marker, Reader& reader) {
  const Time now = clock_.Now();
  const size_t count = matches_.CountPods(marker.object(), reader);
  Pace& pace = paces_[marker.key()];
  if (std::exchange(pace.count, count) != count) pace.changed = now;
  if (marker.observed_generation() == marker.generation()) {
    if (marker.matched_pods() == count) return {};
    const Time due = std::min(pace.changed + kSettled, pace.written + kLongestSilence);
    if (now < due) return {.revisit = due};
  }
  pace.written = now;
  const Value status = Value::Object({{"observedGeneration", marker.generation()},
                                      {"matchedPods", count == 0 ? Value() : Value(count)}});
  return {.writes = {
              Write::GuardedPatch(marker.object(), Value::Object({{"status", status}}), "status")}};
}

}  // namespace kstage::probes
