#include "results/states.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "kube/node.h"
#include "kube/workload.h"
#include "results/entry.h"

namespace kstage::results {
namespace {

// Of "0/3 nodes are available: 1 Too many pods, 2 Insufficient cpu. preemption: …".
std::string WithoutNodeCounts(std::string_view message) {
  constexpr std::string_view kLead = " nodes are available: ";
  const size_t lead = message.find(kLead);
  if (lead == std::string_view::npos) return std::string(message);
  message.remove_prefix(lead + kLead.size());
  message = message.substr(0, message.find(". "));
  if (message.ends_with('.')) message.remove_suffix(1);
  std::set<std::string_view> reasons;
  for (const std::string_view part : absl::StrSplit(message, ", ")) {
    const size_t digits = part.find_first_not_of("0123456789");
    const bool counted = digits != std::string_view::npos && part[digits] == ' ';
    reasons.insert(counted ? part.substr(digits + 1) : part);
  }
  return fmt::to_string(fmt::join(reasons, ", "));
}

// The first reason for which a container waits, or has failed.
std::string_view ContainerTrouble(PodView pod) {
  for (const auto statuses : {pod.init_container_statuses(), pod.container_statuses()}) {
    for (const Value& item : statuses) {
      const ContainerStatusView status(item);
      const std::string_view waiting = status.waiting()["reason"].str();
      if (!waiting.empty()) return waiting;
      if (status.terminated()["exitCode"].integer() != 0)
        return status.terminated()["reason"].str();
    }
  }
  return "";
}

Value State(std::string_view word, std::string_view note = "") {
  return Value::Array({word, note});
}

Value StateOfPod(PodView pod) {
  const std::string_view reason = pod.status()["reason"].str();
  switch (pod.phase()) {
    case PodPhase::kSucceeded:
      return State("Succeeded");
    case PodPhase::kFailed:
      return State("Failed", reason.empty() ? ContainerTrouble(pod) : reason);
    case PodPhase::kPending:
      if (pod.terminating()) break;
      if (pod.node_name().str().empty()) return State("Pending", PendingReason(pod));
      return State("Starting", ContainerTrouble(pod));
    default:
      if (pod.terminating()) break;
      return pod.ready() ? State("Running") : State("NotReady", ContainerTrouble(pod));
  }
  return State("Terminating");
}

Value StateOfJob(JobView job) {
  if (job.failed()) return State("Failed", job.condition("Failed").reason());
  const std::string done =
      fmt::format("{}/{} done", job.counted("succeeded"), job.completions().value_or(1));
  if (job.complete()) return State("Complete", done);
  return State(job.suspended() ? "Suspended" : "Active", done);
}

Value StateByConditions(ObjectView view) {
  const std::string_view phase = view.kind() == kNode.kind ? "" : view.status()["phase"].str();
  if (!phase.empty() && phase != "Running") return State(phase);
  for (const std::string_view type : {"Failed", "Complete", "Ready", "Available"}) {
    const ConditionView condition = view.condition(type);
    if (condition.is_true()) return State(phase.empty() ? type : phase);
    if (!condition.status().empty() && (type == "Ready" || type == "Available"))
      return State("NotReady", condition.reason());
  }
  return State(phase);
}

}  // namespace

std::string PendingReason(PodView pod) {
  if (!pod.node_name().str().empty()) {
    const std::string_view trouble = ContainerTrouble(pod);
    return std::string(trouble.empty() ? "bound, but not started" : trouble);
  }
  if (pod.pod_spec().gated()) return "SchedulingGated";
  const ConditionView scheduled = pod.condition("PodScheduled");
  if (!scheduled.is_false()) return "not seen by a scheduler";
  return WithoutNodeCounts(scheduled.message().empty() ? scheduled.reason() : scheduled.message());
}

bool IsEvicted(PodView pod) {
  return pod.status()["reason"].str() == "Evicted" || pod.condition("DisruptionTarget").is_true();
}

std::optional<Replicas> ReplicasOf(const Value& object) {
  const WorkloadView workload(object);
  if (IsOfKind(object, kDaemonSet)) {
    return Replicas{workload.status()["numberReady"].integer(),
                    workload.status()["desiredNumberScheduled"].integer()};
  }
  if (!IsOfKind(object, kDeployment) && !IsOfKind(object, kReplicaSet) &&
      !IsOfKind(object, kStatefulSet))
    return std::nullopt;
  return Replicas{workload.counts().ready(), workload.replicas()};
}

Value StateOf(const Value& object) {
  if (object.is_null()) return {};
  if (IsOfKind(object, kPod)) return StateOfPod(PodView(object));
  const ObjectView view(object);
  if (view.terminating()) return State("Terminating");
  if (IsOfKind(object, kJob)) return StateOfJob(JobView(object));
  if (const std::optional<Replicas> replicas = ReplicasOf(object)) {
    const auto [ready, wanted] = *replicas;
    const std::string_view word = ready < wanted ? "Short" : wanted == 0 ? "Idle" : "Ready";
    return State(word, fmt::format("{}/{} ready", ready, wanted));
  }
  if (IsOfKind(object, kNode) && view.ready() && NodeView(object).cordoned())
    return State("Cordoned");
  return StateByConditions(view);
}

}  // namespace kstage::results
