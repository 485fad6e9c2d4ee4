#include "controllers/pod_probe_marker/marker_controller.h"

#include <absl/container/btree_set.h>

#include <algorithm>

#include "controllers/pod_probe_marker/api.h"
#include "controllers/pod_probe_marker/validation.h"

namespace kstage::probes {
namespace {

std::vector<Value> MarkersListedIn(const Value& node_probe, const Index& /*index*/) {
  absl::btree_set<ObjectKey> markers;
  for (const Value& item : ListedPods(node_probe).items()) {
    const PodEntry entry(item);
    for (const Value& probe : entry.probes()) {
      if (auto ref = ProbeRef::Decode(entry.ns(), probe["name"].str())) markers.insert(ref->marker);
    }
  }
  std::vector<Value> keys;
  keys.reserve(markers.size());
  for (const ObjectKey& marker : markers) keys.emplace_back(marker.ToString());
  return keys;
}

Write SetFinalizers(const Value& marker, std::span<const Value> finalizers) {
  return Write::GuardedPatch(
      marker, Value().WithPath({"metadata", "finalizers"}, Value::Array(finalizers)));
}

}  // namespace

MarkerController::MarkerController(Runtime& runtime, Matches& matches)
    : matches_(matches),
      node_probes_by_marker_(
          matches.node_probes,
          {.keys = MarkersListedIn, .projection = [](const Value&) { return true; }}),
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
    const bool listed = !node_probes_by_marker_.Lookup(visit.key.ToString(), visit.reader).empty();
    if (listed || !had_finalizer) return {};
    return {.writes = {SetFinalizers(marker, finalizers)}};
  }

  const std::string problems = Validate(marker);
  if (problems.empty() && !had_finalizer) {
    finalizers.emplace_back(kFinalizer);
    return {.writes = {SetFinalizers(marker, finalizers)}};
  }
  const Value& generation = view.metadata()["generation"];
  const size_t count = matches_.CountPods(marker, visit.reader);
  const Value status = Value::Object(
      {{"observedGeneration", generation}, {"matchedPods", count == 0 ? Value() : Value(count)}});
  Plan plan{.writes = {Write::GuardedPatch(marker, Value::Object({{"status", status}}), "status")}};
  if (!problems.empty() && view.status()["observedGeneration"] != generation) {
    plan.writes.insert(plan.writes.begin(),
                       Write::Event(marker, "Warning", "InvalidSpec", problems));
  }
  return plan;
}

}  // namespace kstage::probes
