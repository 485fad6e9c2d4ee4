#include "controllers/pod_probe_marker/pod_controller.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <vector>

#include "controllers/pod_probe_marker/api.h"

namespace kstage::probes {
namespace {

// What the probes want of a pod. The first to name a condition or set a key has its way, and
// setting a key beats removing it.
class Marks {
 public:
  void AddPolicies(const Value& probe, std::string_view state) {
    for (const Value& policy : probe["markerPolicy"].items()) {
      const bool applies = policy["state"].str() == state;
      for (const std::string_view map : {"labels", "annotations"}) {
        for (const auto& [key, value] : policy[map].members()) {
          if (!metadata_[map][key].is_null()) continue;
          metadata_ = metadata_.WithPath({map, key}, applies ? value : Value());
        }
      }
    }
  }

  void AddCondition(const Value& type, const Value& state) {
    if (type.str().empty() || !FindBy(conditions_, "type", type).is_null()) return;
    conditions_.push_back(Value::Object({
        {"type", type},
        {"status", state["state"].str() == kSucceeded ? "True" : "False"},
        {"message", state["message"].str().empty() ? Value() : state["message"]},
        {"lastProbeTime", state["lastProbeTime"]},
        {"lastTransitionTime", state["lastTransitionTime"]},
    }));
  }

  // A strategic merge patch of what differs; null if nothing does.
  Value PatchFor(ObjectView pod) const {
    Value patch;
    for (const auto& [map, wanted] : metadata_.members()) {
      for (const auto& [key, value] : wanted.members()) {
        if (pod.metadata()[map][key] != value)
          patch = patch.WithPath({"metadata", map, key}, value);
      }
    }
    for (const Value& condition : conditions_) {
      const Value& present = pod.condition(condition["type"].str());
      if (present["status"] == condition["status"] && present["message"] == condition["message"])
        continue;
      patch = patch.WithPath({"status", "conditions"},
                             patch["status"]["conditions"].Appended(condition));
    }
    return patch;
  }

 private:
  Value metadata_;  // A null value removes its key.
  std::vector<Value> conditions_;
};

Marks FromStates(MatchView match, const Value& node_probe) {
  const PodEntry reported(FindBy(ReportedPods(node_probe).items(), "uid", match.uid()));
  Marks marks;
  for (const auto& [name, probe] : match.probes().members()) {
    const Value state = FindBy(reported.states(), "name", name);
    if (state["state"].str().empty()) continue;
    marks.AddPolicies(probe, state["state"].str());
    marks.AddCondition(probe["podConditionType"], state);
  }
  return marks;
}

Marks FromConditions(MatchView match, ObjectView pod) {
  Marks marks;
  for (const Value& probe : match.probes().values()) {
    const std::string_view status = pod.condition(probe["podConditionType"].str())["status"].str();
    if (status == "True") marks.AddPolicies(probe, kSucceeded);
    if (status == "False") marks.AddPolicies(probe, kFailed);
  }
  return marks;
}

}  // namespace

PodController::PodController(Runtime& runtime, Matches& matches, bool serverless)
    : matches_(matches),
      serverless_(serverless),
      controller_(runtime, "probed pods", Priority::kNormal,
                  std::bind_front(&PodController::Reconcile, this)),
      on_match_(controller_, matches.collection()),
      node_probes_(matches.node_probes,
                   {.on_change = [this](const ObjectKey&, const Value& before, const Value& after) {
                     OnNodeProbe(before, after);
                   }}) {}

void PodController::OnNodeProbe(const Value& before, const Value& after) {
  if (ReportedPods(before) == ReportedPods(after)) return;
  const std::span<const Value> old = ReportedPods(before).items();
  const absl::flat_hash_set<Value> unchanged(old.begin(), old.end());
  for (const Value& entry : ReportedPods(after).items()) {
    if (!unchanged.contains(entry)) controller_.Wake(PodEntry(entry).key());
  }
}

Plan PodController::Reconcile(const Visit& visit) {
  const Value& found = matches_.collection()->Find(visit.key);
  const MatchView match(found);
  if (found.is_null() || (match.serverless() && !serverless_)) return {};
  if (!matches_.Complete(visit.reader)) return {};
  const Value& pod = matches_.pods->Get(visit.key, visit.reader);
  const Marks marks = match.serverless()
                          ? FromConditions(match, ObjectView(pod))
                          : FromStates(match, node_probes_->Find({"", match.node().str()}));
  const Value patch = marks.PatchFor(ObjectView(pod));
  if (patch.is_null()) return {};
  Write write = Write::To(pod, Write::Action::kPatch, patch);
  write.patch_type = PatchType::kStrategic;
  write.subresource = "status";
  return {.writes = {write}};
}

}  // namespace kstage::probes
