#include "controllers/integration/readiness.h"

#include <algorithm>
#include <optional>

#include "kube/pod.h"
#include "kube/workload.h"

namespace kstage::camel {
namespace {

std::vector<Value> IntegrationKeys(const Value& object, const Index& /*index*/) {
  const ObjectView view(object);
  const std::string_view name = view.label(kIntegrationLabel);
  if (name.empty()) return {};
  return {Value::Array({view.ns(), name})};
}

bool IsPending(PodView pod) { return pod.phase() == PodPhase::kPending; }
bool IsRunning(PodView pod) { return pod.phase() == PodPhase::kRunning && !pod.terminating(); }

// A pending pod counts even while it terminates; a running one does not.
bool CountsAsReplica(PodView pod) { return IsPending(pod) || IsRunning(pod); }

Value DigestOf(PodView pod) {
  for (const Value& container : pod.pod_spec().containers().items()) {
    const Value variable = FindBy(ContainerView(container).env().items(), "name", kDigestVariable);
    if (!variable.is_null()) return VariableView(variable).value();
  }
  return {};
}

// Why the pod will not get ready by itself; null if it may.
Value TroubleOf(PodView pod) {
  const auto told = [](const auto& state) { return FirstOf({state.message(), state.reason()}); };
  const ConditionView scheduled = pod.condition("PodScheduled");
  if (IsPending(pod) && scheduled.is_false() && scheduled.reason() == "Unschedulable") {
    return told(scheduled);
  }
  for (const auto statuses : {pod.init_container_statuses(), pod.container_statuses()}) {
    for (const Value& container : statuses) {
      const StateView waiting(ContainerStatusView(container).waiting());
      const StateView terminated(ContainerStatusView(container).terminated());
      if (IsPending(pod) && waiting.reason() == "ImagePullBackOff") return told(waiting);
      if (IsRunning(pod) && waiting.reason() == "CrashLoopBackOff") return told(waiting);
      if (IsRunning(pod) && terminated.reason() == "Error") return told(terminated);
    }
  }
  return {};
}

// What the index keeps of a pod.
struct PodSummary {
  static Value Of(const Value& object) {
    const PodView pod(object);
    return Fields({{"counts", CountsAsReplica(pod)},
                   {"readyAt", IsRunning(pod) && pod.ready() ? DigestOf(pod) : Value()},
                   {"trouble", TroubleOf(pod)}});
  }

  bool counts() const { return fields["counts"].boolean(); }
  bool ready_at(const Value& digest) const { return fields["readyAt"] == digest; }
  const Value& trouble() const { return fields["trouble"]; }

  Value fields;
};

// What the index keeps of a Job. It may stand for none.
struct JobSummary {
  static Value Of(const Value& object) {
    const JobView job(object);
    return Fields({{"name", job.name()},
                   {"created", FormatTime(job.created())},
                   {"complete", job.complete()},
                   {"failed", job.failed()},
                   {"message", job.condition("Failed").message()}});
  }

  std::string_view name() const { return fields["name"].str(); }
  std::string_view created() const { return fields["created"].str(); }
  bool complete() const { return fields["complete"].boolean(); }
  bool failed() const { return fields["failed"].boolean(); }
  std::string_view message() const { return fields["message"].str(); }

  Value fields;
};

// Of those of one second, the last by name.
JobSummary Newest(const Index::Bucket& jobs) {
  JobSummary newest;
  for (const auto& [key, job] : jobs) {
    if (JobSummary{job}.created() >= newest.created()) newest = {job};
  }
  return newest;
}

Readiness Success(const Value& reason, const Value& message) {
  return {{"Ready", true, reason, message}, "Running"};
}

Readiness NotYet(const Value& reason, const Value& message) {
  return {{"Ready", false, reason, message}, {}};
}

std::optional<Readiness> WorkloadFailure(Strategy strategy, ObjectView workload,
                                         const JobSummary& job) {
  if (strategy == Strategy::kCronJob) {
    if (CronJobView(workload.object()).active() || !job.failed()) return std::nullopt;
    return Failure("LastJobFailed",
                   fmt::format("last job {} failed: {}", job.name(), job.message()));
  }
  const ConditionView replicas = workload.condition("ReplicaFailure");
  if (replicas.is_true()) return Failure("Error", replicas.message());
  const bool knative = strategy == Strategy::kKnative;
  const ConditionView progress = workload.condition(knative ? "Ready" : "Progressing");
  if (progress.is_false() &&
      progress.reason() == (knative ? "RevisionFailed" : "ProgressDeadlineExceeded")) {
    return Failure("Error", progress.message());
  }
  return std::nullopt;
}

Readiness OfDeployment(const Blueprint& blueprint, DeploymentView deployment,
                       const Index::Bucket& pods) {
  const int64_t wanted = blueprint.replicas();
  const int64_t updated = deployment.counts().updated();
  const int64_t ready = std::ranges::count_if(
      pods, [&](const auto& pod) { return PodSummary{pod.second}.ready_at(blueprint.digest()); });
  const std::string message = fmt::format("{}/{} ready replicas", ready, wanted);
  if (ready >= wanted) return Success("DeploymentReady", message);
  return NotYet(
      "DeploymentProgressing",
      updated < wanted ? fmt::format("{}/{} updated replicas", updated, wanted) : message);
}

Readiness OfKnativeService(ObjectView service) {
  if (service.ready()) return Success("KnativeServiceReady", {});
  return NotYet(service.readiness().reason(), service.readiness().message());
}

Readiness OfCronJob(CronJobView cron_job, const JobSummary& job) {
  if (!cron_job.ever_scheduled()) return Success("CronJobCreated", "not yet scheduled");
  if (cron_job.active()) return Success("CronJobActive", "a job is active");
  if (!cron_job.keeps_history()) return Success("CronJobCreated", "no history of jobs is kept");
  if (job.complete())
    return Success("LastJobSucceeded", fmt::format("last job {} completed", job.name()));
  return {.condition = {.type = "Ready", .status = "Unknown"}};
}

}  // namespace

Index::Definition PodsByIntegration() {
  return {.keys = IntegrationKeys, .projection = PodSummary::Of};
}
Index::Definition JobsByIntegration() {
  return {.keys = IntegrationKeys, .projection = JobSummary::Of};
}

int64_t CountReplicas(const Index::Bucket& pods) {
  return std::ranges::count_if(pods,
                               [](const auto& pod) { return PodSummary{pod.second}.counts(); });
}

Readiness Failure(const Value& reason, const Value& message) {
  return {{"Ready", false, reason, message}, "Error"};
}

Readiness JudgeReadiness(const Blueprint& blueprint, Strategy strategy, const Value& workload,
                         const Index::Bucket& pods, const Index::Bucket& jobs) {
  const ObjectView view(workload);
  const JobSummary job = Newest(jobs);
  if (const auto failure = WorkloadFailure(strategy, view, job)) return *failure;
  for (const auto& [key, pod] : pods) {
    const PodSummary summary{pod};
    if (!summary.trouble().is_null()) return Failure("Error", summary.trouble());
  }
  if (strategy == Strategy::kCronJob) return OfCronJob(CronJobView(workload), job);
  if (strategy == Strategy::kKnative) return OfKnativeService(view);
  return OfDeployment(blueprint, DeploymentView(workload), pods);
}

}  // namespace kstage::camel
