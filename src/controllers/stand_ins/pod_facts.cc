#include "controllers/stand_ins/pod_facts.h"

#include <algorithm>
#include <charconv>

#include "controllers/stand_ins/placement.h"
#include "value/object.h"

namespace kstage::stand_ins {
namespace {

PodFacts::Phase PhaseOf(const Value& pod) {
  using enum PodFacts::Phase;
  const std::string_view phase = pod["status"]["phase"].str();
  if (phase == "Running") return kRunning;
  if (phase == "Succeeded") return kSucceeded;
  if (phase == "Failed") return kFailed;
  return phase == "Unknown" ? kUnknown : kPending;
}

int64_t NumberOr(std::string_view text, int32_t fallback) {
  int32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? number : fallback;
}

int64_t OrdinalOf(const Value& pod) {
  const ObjectView view(pod);
  if (ControllerOf(pod)["kind"].str() == "StatefulSet") {
    return NumberOr(view.name().substr(view.name().rfind('-') + 1), -1);
  }
  return NumberOr(view.annotations()[kCompletionIndex].str(), -1);
}

}  // namespace

const Value& ControllerOf(const Value& object) {
  for (const Value& owner : ObjectView(object).owners()) {
    if (owner["controller"].boolean()) return owner;
  }
  return Value::Null();
}

bool HasEnded(const Value& pod) { return PhaseOf(pod) >= PodFacts::Phase::kSucceeded; }

bool HasJobFinalizer(const Value& pod) {
  return std::ranges::contains(ObjectView(pod).finalizers(), kJobFinalizer, &Value::str);
}

const Value& HomeOf(const Value& pod) {
  const Value& node = pod["spec"]["nodeName"];
  return node.is_null() ? PinnedNode(pod["spec"]) : node;
}

PodFacts PodFacts::Of(const Value& pod) {
  const ObjectView view(pod);
  PodFacts facts{.name = view.metadata()["name"],
                 .uid = view.uid(),
                 .labels = view.labels(),
                 .home = HomeOf(pod),
                 .created = ParseTime(view.metadata()["creationTimestamp"].str()).value_or(Time()),
                 .ordinal = OrdinalOf(pod),
                 .deletion_cost = NumberOr(
                     view.annotations()["controller.kubernetes.io/pod-deletion-cost"].str(), 0),
                 .phase = PhaseOf(pod),
                 .bound = view.spec().has("nodeName"),
                 .terminating = view.terminating(),
                 .has_job_finalizer = HasJobFinalizer(pod)};
  const Value& ready = view.condition("Ready");
  if (!facts.ended() && ready["status"].str() == "True") {
    facts.ready_since = ParseTime(ready["lastTransitionTime"].str()).value_or(facts.created);
  }
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Value& container : view.status()[list].items()) {
      facts.restarts += container["restartCount"].integer();
    }
  }
  return facts;
}

}  // namespace kstage::stand_ins
