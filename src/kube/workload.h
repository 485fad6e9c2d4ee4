#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "kube/object.h"
#include "kube/pod.h"

// The kinds that make pods from a template. Views expect the API server's defaults to be in place.
namespace kstage {

// Reads an amount such as `maxSurge`: a number, or a percentage of `total`.
int64_t Portion(const Value& amount, int64_t total, bool round_up);

// Reads the counts in the status of a Deployment, a ReplicaSet or a StatefulSet.
class ReplicaCounts {
 public:
  explicit ReplicaCounts(const Value& status) : status_(status) {}

  int64_t total() const { return status_["replicas"].integer(); }
  int64_t updated() const { return status_["updatedReplicas"].integer(); }
  int64_t ready() const { return status_["readyReplicas"].integer(); }
  int64_t available() const { return status_["availableReplicas"].integer(); }

 private:
  const Value& status_;
};

// Reads how a workload replaces its pods.
class StrategyView {
 public:
  explicit StrategyView(const Value& strategy) : strategy_(strategy) {}

  // "RollingUpdate", "Recreate" or "OnDelete".
  std::string_view type() const { return strategy_["type"].str(); }
  // Read these two with Portion.
  const Value& max_surge() const { return strategy_["rollingUpdate"]["maxSurge"]; }
  const Value& max_unavailable() const { return strategy_["rollingUpdate"]["maxUnavailable"]; }
  int64_t partition() const { return strategy_["rollingUpdate"]["partition"].integer(); }

 private:
  const Value& strategy_;
};

class WorkloadView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  int64_t replicas() const { return spec()["replicas"].integer(); }
  const Value& selector() const { return spec()["selector"]; }
  const Value& match_labels() const { return selector()["matchLabels"]; }
  // It reads like a pod.
  PodView pod_template() const { return PodView(spec()["template"]); }
  std::chrono::seconds min_ready() const {
    return std::chrono::seconds(spec()["minReadySeconds"].integer());
  }
  int64_t history_limit() const {
    return std::max<int64_t>(spec()["revisionHistoryLimit"].integer(), 0);
  }
  StrategyView strategy() const {
    return StrategyView(spec()[kind() == kDeployment.kind ? "strategy" : "updateStrategy"]);
  }
  ReplicaCounts counts() const { return ReplicaCounts(status()); }

  // An empty or malformed selector selects nothing.
  bool Selects(const Value& labels) const;
};

class DeploymentView : public WorkloadView {
 public:
  using WorkloadView::WorkloadView;

  bool paused() const { return spec()["paused"].boolean(); }
  // Nothing if it has none.
  std::optional<std::chrono::seconds> progress_deadline() const;
};

class StatefulSetView : public WorkloadView {
 public:
  using WorkloadView::WorkloadView;

  int64_t first_ordinal() const { return spec()["ordinals"]["start"].integer(); }
  bool ordered() const { return spec()["podManagementPolicy"].str() != "Parallel"; }
  std::string_view service_name() const { return spec()["serviceName"].str(); }
  std::span<const Value> claim_templates() const { return spec()["volumeClaimTemplates"].items(); }
  const Value& current_revision() const { return status()["currentRevision"]; }
  const Value& update_revision() const { return status()["updateRevision"]; }
};

class JobView : public WorkloadView {
 public:
  using WorkloadView::WorkloadView;

  std::optional<int64_t> completions() const { return Optional("completions"); }
  int64_t parallelism() const { return spec()["parallelism"].integer(); }
  int64_t backoff_limit() const { return spec()["backoffLimit"].integer(); }
  std::optional<int64_t> deadline_seconds() const { return Optional("activeDeadlineSeconds"); }
  std::optional<int64_t> seconds_to_live() const { return Optional("ttlSecondsAfterFinished"); }
  bool indexed() const { return spec()["completionMode"].str() == "Indexed"; }
  bool suspended() const { return spec()["suspend"].boolean(); }
  // Whether a controller other than Kubernetes' own runs it.
  bool managed_elsewhere() const;

  std::string_view completed_indexes() const { return status()["completedIndexes"].str(); }
  // `outcome` is "succeeded" or "failed". A pod's UID is listed as uncounted before it is counted.
  int64_t counted(std::string_view outcome) const { return status()[outcome].integer(); }
  std::span<const Value> uncounted(std::string_view outcome) const {
    return status()["uncountedTerminatedPods"][outcome].items();
  }
  std::optional<Time> started() const { return ParseTime(status()["startTime"].str()); }
  std::optional<Time> completed() const { return ParseTime(status()["completionTime"].str()); }
  bool complete() const { return condition("Complete").is_true(); }
  bool failed() const { return condition("Failed").is_true(); }
  bool finished() const { return complete() || failed(); }

 private:
  std::optional<int64_t> Optional(std::string_view field) const;
};

}  // namespace kstage
