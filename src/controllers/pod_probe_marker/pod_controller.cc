#include "controllers/pod_probe_marker/pod_controller.h"

#include <algorithm>
#include <vector>

#include "controllers/pod_probe_marker/api.h"

namespace kstage::probes {
namespace {

// What the probes want of a pod. The first to name a condition or set a key has its way, and
// setting a key beats removing it.
class Marks {
 public:
  void AddPolicies(ProbeItem probe, std::string_view state) {
    for (const Value& item : probe.policies()) {
      const MarkerPolicy policy(item);
      Add("labels", policy.labels(), policy.state() == state);
      Add("annotations", policy.annotations(), policy.state() == state);
    }
  }

  void AddCondition(std::string_view type, ProbeState state) {
    if (type.empty() || !FindBy(conditions_, "type", type).is_null()) return;
    // A null message removes the last one.
    conditions_.push_back(Condition{type, state.state() == kSucceeded}
                              .Since(state.transition())
                              .With("message", state.message().empty() ? Value() : state.message())
                              .With("lastProbeTime", state.probed()));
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
    Value changed;
    for (const Value& condition : conditions_) {
      const ConditionView wanted(condition);
      const ConditionView present = pod.condition(wanted.type());
      if (present.status() == wanted.status() && present.message() == wanted.message()) continue;
      changed = changed.Appended(condition);
    }
    if (!changed.is_null()) patch = patch.WithPath({"status", "conditions"}, changed);
    return patch;
  }

 private:
  void Add(std::string_view map, const Value& marks, bool set) {
    for (const auto& [key, value] : marks.members()) {
      if (metadata_[map][key].is_null())
        metadata_ = metadata_.WithPath({map, key}, set ? value : Value());
    }
  }

  Value metadata_;  // A null value removes its key.
  std::vector<Value> conditions_;
};

Marks FromStates(MatchView match, PodEntry reported) {
  Marks marks;
  for (const auto& [name, item] : match.probes().members()) {
    const ProbeItem probe(item);
    const ProbeState state(reported.state(name));
    if (state.state().empty()) continue;
    marks.AddPolicies(probe, state.state());
    marks.AddCondition(probe.condition_type(), state);
  }
  return marks;
}

Marks FromConditions(MatchView match, PodView pod) {
  Marks marks;
  for (const Value& item : match.probes().values()) {
    const ProbeItem probe(item);
    const ConditionView condition = pod.condition(probe.condition_type());
    if (condition.is_true()) marks.AddPolicies(probe, kSucceeded);
    if (condition.is_false()) marks.AddPolicies(probe, kFailed);
  }
  return marks;
}

}  // namespace

PodController::PodController(Runtime& runtime, Matches& matches, bool serverless)
    : matches_(matches),
      serverless_(serverless),
      reports_(matches.node_probes, ReportedPods),
      controller_(runtime, "probed pods", Priority::kNormal,
                  std::bind_front(&PodController::Reconcile, this)),
      on_match_(controller_, matches.collection()) {}

Plan PodController::Reconcile(const Visit& visit) {
  const Value& found = matches_.collection()->Find(visit.key);
  const MatchView match(found);
  if (found.is_null() || (match.serverless() && !serverless_)) return {};
  if (!matches_.Complete(visit.reader)) return {};
  const PodView pod(matches_.pods->Get(visit.key, visit.reader));
  const PodEntry report = reports_.Find(match.node(), match.uid(), visit.reader);
  const Marks marks = match.serverless() ? FromConditions(match, pod) : FromStates(match, report);
  const Value patch = marks.PatchFor(pod);
  if (patch.is_null()) return {};
  return {.writes = {Write::StatusPatch(pod.object(), patch, PatchType::kStrategic)}};
}

}  // namespace kstage::probes
