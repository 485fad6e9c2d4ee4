#include "controllers/integration/readiness.h"

#include <algorithm>
#include <optional>

namespace kstage::camel {
namespace {

std::vector<Value> IntegrationKeys(const Value& object, const Index& /*index*/) {
  const ObjectView view(object);
  const Value& name = view.labels()[kIntegrationLabel];
  if (name.str().empty()) return {};
  return {Value::Array({view.ns(), name})};
}

bool IsTrue(const Value& condition) { return condition["status"] == "True"; }
bool IsPending(ObjectView pod) { return pod.status()["phase"] == "Pending"; }
bool IsRunning(ObjectView pod) { return pod.status()["phase"] == "Running" && !pod.terminating(); }

// A pending pod counts even while it terminates; a running one does not.
bool CountsAsReplica(ObjectView pod) { return IsPending(pod) || IsRunning(pod); }

Value DigestOf(ObjectView pod) {
  for (const Value& container : pod.spec()["containers"].items()) {
    for (const Value& variable : container["env"].items()) {
      if (variable["name"].str() == kDigestVariable) return variable["value"];
    }
  }
  return {};
}

// Why the pod will not get ready by itself; null if it may.
Value TroubleOf(ObjectView pod) {
  const auto told = [](const Value& state) { return FirstOf({state["message"], state["reason"]}); };
  const Value& scheduled = pod.condition("PodScheduled").value();
  if (IsPending(pod) && scheduled["status"] == "False" && scheduled["reason"] == "Unschedulable") {
    return told(scheduled);
  }
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Value& container : pod.status()[list].items()) {
      const Value& waiting = container["state"]["waiting"];
      const Value& terminated = container["state"]["terminated"];
      if (IsPending(pod) && waiting["reason"] == "ImagePullBackOff") return told(waiting);
      if (IsRunning(pod) && waiting["reason"] == "CrashLoopBackOff") return told(waiting);
      if (IsRunning(pod) && terminated["reason"] == "Error") return told(terminated);
    }
  }
  return {};
}

Value PodSummary(const Value& object) {
  const ObjectView pod(object);
  const bool ready = IsRunning(pod) && IsTrue(pod.condition("Ready").value());
  return Fields({{"counts", CountsAsReplica(pod)},
                 {"readyAt", ready ? DigestOf(pod) : Value()},
                 {"trouble", TroubleOf(pod)}});
}

Value JobSummary(const Value& object) {
  const ObjectView job(object);
  return Fields({{"name", job.name()},
                 {"created", job.metadata()["creationTimestamp"]},
                 {"complete", IsTrue(job.condition("Complete").value())},
                 {"failed", IsTrue(job.condition("Failed").value())},
                 {"message", job.condition("Failed").value()["message"]}});
}

// Of those of one second, the last by name.
Value Newest(const Index::Bucket& jobs) {
  Value newest;
  for (const auto& [key, job] : jobs) {
    if (job["created"].str() >= newest["created"].str()) newest = job;
  }
  return newest;
}

Readiness Success(const Value& reason, const Value& message) {
  return {{"Ready", true, reason, message}, "Running"};
}

Readiness NotYet(const Value& reason, const Value& message) {
  return {{"Ready", false, reason, message}, {}};
}

std::optional<Readiness> WorkloadFailure(Strategy strategy, ObjectView workload, const Value& job) {
  if (strategy == Strategy::kCronJob) {
    if (!workload.status()["active"].empty() || !job["failed"].boolean()) return std::nullopt;
    return Failure("LastJobFailed",
                   fmt::format("last job {} failed: {}", job["name"].str(), job["message"].str()));
  }
  const Value& replicas = workload.condition("ReplicaFailure").value();
  if (IsTrue(replicas)) return Failure("Error", replicas["message"]);
  const bool knative = strategy == Strategy::kKnative;
  const Value& progress = workload.condition(knative ? "Ready" : "Progressing").value();
  if (progress["status"] == "False" &&
      progress["reason"] == (knative ? "RevisionFailed" : "ProgressDeadlineExceeded")) {
    return Failure("Error", progress["message"]);
  }
  return std::nullopt;
}

Readiness OfDeployment(const Blueprint& blueprint, ObjectView deployment,
                       const Index::Bucket& pods) {
  const int64_t wanted = blueprint.replicas();
  const int64_t updated = deployment.status()["updatedReplicas"].integer();
  const int64_t ready = std::ranges::count_if(
      pods, [&](const auto& pod) { return pod.second["readyAt"] == blueprint.digest(); });
  const std::string message = fmt::format("{}/{} ready replicas", ready, wanted);
  if (ready >= wanted) return Success("DeploymentReady", message);
  return NotYet(
      "DeploymentProgressing",
      updated < wanted ? fmt::format("{}/{} updated replicas", updated, wanted) : message);
}

Readiness OfKnativeService(ObjectView service) {
  const Value& ready = service.condition("Ready").value();
  return IsTrue(ready) ? Success("KnativeServiceReady", {})
                       : NotYet(ready["reason"], ready["message"]);
}

Readiness OfCronJob(ObjectView cron_job, const Value& job) {
  if (cron_job.status()["lastScheduleTime"].is_null())
    return Success("CronJobCreated", "not yet scheduled");
  if (!cron_job.status()["active"].empty()) return Success("CronJobActive", "a job is active");
  if (cron_job.spec()["successfulJobsHistoryLimit"] == 0 &&
      cron_job.spec()["failedJobsHistoryLimit"] == 0) {
    return Success("CronJobCreated", "no history of jobs is kept");
  }
  if (job["complete"].boolean()) {
    return Success("LastJobSucceeded", fmt::format("last job {} completed", job["name"].str()));
  }
  return {.condition = {.type = "Ready"}};
}

}  // namespace

Index::Definition PodsByIntegration() {
  return {.keys = IntegrationKeys, .projection = PodSummary};
}
Index::Definition JobsByIntegration() {
  return {.keys = IntegrationKeys, .projection = JobSummary};
}

int64_t CountReplicas(const Index::Bucket& pods) {
  return std::ranges::count_if(pods,
                               [](const auto& pod) { return pod.second["counts"].boolean(); });
}

Readiness Failure(const Value& reason, const Value& message) {
  return {{"Ready", false, reason, message}, "Error"};
}

Readiness JudgeReadiness(const Blueprint& blueprint, Strategy strategy, const Value& workload,
                         const Index::Bucket& pods, const Index::Bucket& jobs) {
  const ObjectView view(workload);
  const Value job = Newest(jobs);
  if (const auto failure = WorkloadFailure(strategy, view, job)) return *failure;
  for (const auto& [key, pod] : pods) {
    if (pod.has("trouble")) return Failure("Error", pod["trouble"]);
  }
  if (strategy == Strategy::kCronJob) return OfCronJob(view, job);
  if (strategy == Strategy::kKnative) return OfKnativeService(view);
  return OfDeployment(blueprint, view, pods);
}

}  // namespace kstage::camel
