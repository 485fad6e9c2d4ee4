#include "controllers/pod_probe_marker/marker_controller.h"

#include <algorithm>

#include "controllers/pod_probe_marker/api.h"
#include "controllers/pod_probe_marker/validation.h"

namespace kstage::probes {
namespace {

Write SetFinalizers(const Value& marker, std::span<const Value> finalizers) {
  return Write::GuardedPatch(
      marker, Value().WithPath({"metadata", "finalizers"}, Value::Array(finalizers)));
}

}  // namespace

MarkerController::MarkerController(Runtime& runtime, Matches& matches)
    : matches_(matches),
      controller_(runtime, "PodProbeMarkers", Priority::kNormal,
                  std::bind_front(&MarkerController::Reconcile, this)),
      on_marker_(controller_, matches.markers) {}

Plan MarkerController::Reconcile(const Visit& visit) {
  const Value& marker = matches_.markers->Find(visit.key);
  if (marker.is_null() || !matches_.Complete(visit.reader)) return {};
  const ObjectView view(marker);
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
  const Value& generation = view.generation();
  const size_t count = matches_.CountPods(marker, visit.reader);
  const Value status = Value::Object(
      {{"observedGeneration", generation}, {"matchedPods", count == 0 ? Value() : Value(count)}});
  Plan plan{.writes = {Write::GuardedPatch(marker, Value::Object({{"status", status}}), "status")}};
  if (!problems.empty() && view.observed_generation() != generation) {
    plan.writes.insert(plan.writes.begin(),
                       Write::Event(marker, "Warning", "InvalidSpec", problems));
  }
  return plan;
}

}  // namespace kstage::probes
