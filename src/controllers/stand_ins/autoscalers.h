#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <vector>

#include "controllers/stand_ins/label_index.h"
#include "controllers/stand_ins/replica_estimate.h"
#include "controllers/stand_ins/scaling_history.h"
#include "kube/workload.h"
#include "kubelet/usage_rules.h"
#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Scales workloads by their pods' use of CPU and memory. That comes from PodMetrics if the cluster
// has the kind, and otherwise from the usage rules. The kinds of Needs() must be synced.
class Autoscalers {
 public:
  static std::vector<KindRef> Needs() {
    return {kPod, kNode, kDeployment, kReplicaSet, kStatefulSet};
  }

  // `kind` is a version of HorizontalPodAutoscaler. `usage` must outlive this.
  Autoscalers(Runtime& runtime, const KindRef& kind, const kubelet::UsageConfig& usage);

 private:
  struct Memory {
    Value uid;
    Time next_turn;
    std::optional<ScalingHistory> history;
  };
  class Report;

  Plan Reconcile(const Visit& visit);
  const Value& TargetOf(AutoscalerView autoscaler);
  int64_t Decide(AutoscalerView autoscaler, WorkloadView target, ScalingHistory& history,
                 Report& report);
  std::vector<MeasuredPod> Measure(WorkloadView target);
  Value SampleOf(PodView pod);

  Runtime& runtime_;
  std::shared_ptr<Collection> autoscalers_;
  std::shared_ptr<Collection> nodes_;
  std::shared_ptr<Collection> pods_;
  std::shared_ptr<Collection> samples_;
  LabelIndex pods_by_label_;
  kubelet::UsageRules rules_;
  absl::flat_hash_map<ObjectKey, Memory> memories_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
