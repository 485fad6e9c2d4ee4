#include "controllers/stand_ins/autoscalers.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "kubelet/outage.h"
#include "kubelet/usage_sample.h"

namespace kstage::stand_ins {
namespace {

// The real controller manager's --horizontal-pod-autoscaler-sync-period.
constexpr Duration kScalingPeriod = 15s;

}  // namespace

// The status that one turn leaves.
class Autoscalers::Report {
 public:
  Report(AutoscalerView autoscaler, Time now)
      : autoscaler_(autoscaler), now_(now), conditions_(autoscaler.conditions()) {}

  void Set(std::string_view field, const Value& value) { status_ = status_.With(field, value); }
  void Say(std::string_view type, bool holds, std::string_view reason, std::string_view message) {
    conditions_ = WithCondition(conditions_, Condition{type, holds, reason, message}.After(
                                                 autoscaler_.condition(type), now_));
  }

  Write ToWrite() const {
    Value status = status_.With("conditions", conditions_);
    if (autoscaler_.is_v1()) {
      const Value& cpu = status_["currentMetrics"].at(0)["resource"]["current"];
      status = status_.Without("currentMetrics")
                   .With("currentCPUUtilizationPercentage", cpu["averageUtilization"]);
    }
    return Write::StatusPatch(autoscaler_.object(), Value().With("status", status));
  }

 private:
  AutoscalerView autoscaler_;
  Time now_;
  Value status_ = Value::Object();
  Value conditions_;
};

Autoscalers::Autoscalers(Runtime& runtime, const KindRef& kind, const kubelet::UsageConfig& usage)
    : runtime_(runtime),
      autoscalers_(runtime.cache().Open(kind)),
      nodes_(runtime.cache().Open(kNode)),
      pods_(runtime.cache().Open(kPod)),
      samples_(runtime.cache().Open(kubelet::kPodMetrics)),
      pods_by_label_(pods_, LabelsOnly),
      rules_(runtime, usage, [] {}),
      controller_(runtime, kind.ToString(), Priority::kNormal,
                  std::bind_front(&Autoscalers::Reconcile, this)),
      trigger_(controller_, autoscalers_, Presence) {}

const Value& Autoscalers::TargetOf(AutoscalerView autoscaler) {
  const OwnerView reference(autoscaler.target());
  for (const KindRef& kind : {kDeployment, kReplicaSet, kStatefulSet}) {
    if (reference.is(kind))
      return runtime_.cache().Open(kind)->Find({autoscaler.ns(), reference.name()});
  }
  return Value::Null();
}

// It reads at fixed times, as the real one does, so nothing is subscribed to.
Plan Autoscalers::Reconcile(const Visit& visit) {
  const AutoscalerView autoscaler(autoscalers_->Find(visit.key));
  if (!autoscaler.exists()) {
    memories_.erase(visit.key);
    return {};
  }
  const Time now = runtime_.executor().Now();
  Memory& memory = memories_[visit.key];
  if (memory.uid != autoscaler.uid()) memory = {autoscaler.uid(), now + kScalingPeriod};
  if (now < memory.next_turn) return {.revisit = memory.next_turn};
  memory.next_turn = now + kScalingPeriod;

  Report report(autoscaler, now);
  Plan plan{.revisit = memory.next_turn};
  const WorkloadView target(TargetOf(autoscaler));
  if (!target.exists()) {
    report.Say("AbleToScale", false, "FailedGetScale",
               "its target is no Deployment, ReplicaSet or StatefulSet that exists");
    plan.writes.push_back(report.ToWrite());
    return plan;
  }
  if (!memory.history) memory.history.emplace(target.replicas(), now);
  const int64_t replicas = Decide(autoscaler, target, *memory.history, report);
  report.Set("currentReplicas", target.replicas());
  report.Set("desiredReplicas", replicas);
  if (replicas == target.replicas()) {
    report.Say("AbleToScale", true, "ReadyForNewScale", "the size stays as it is");
  } else {
    memory.history->NoteChange(replicas - target.replicas(), now);
    report.Say("AbleToScale", true, "SucceededRescale", "the size has been changed");
    report.Set("lastScaleTime", FormatTime(now));
    plan.writes.push_back(Write::To(target.object(), Write::Action::kPatch,
                                    Value().WithPath({"spec", "replicas"}, replicas)));
  }
  plan.writes.push_back(report.ToWrite());
  return plan;
}

int64_t Autoscalers::Decide(AutoscalerView autoscaler, WorkloadView target, ScalingHistory& history,
                            Report& report) {
  const int64_t current = target.replicas();
  if (current == 0) {
    report.Say("ScalingActive", false, "ScalingDisabled", "its target has no replicas");
    return 0;
  }
  if (current > autoscaler.max_replicas()) return autoscaler.max_replicas();
  if (current < autoscaler.min_replicas()) return autoscaler.min_replicas();

  const Time now = runtime_.executor().Now();
  const std::vector<MeasuredPod> pods = Measure(target);
  const Value metrics = autoscaler.metrics();
  std::optional<int64_t> wish;
  std::string problem;
  Value reported;
  for (const Value& metric : metrics.items()) {
    const Result<ReplicaEstimate> estimate =
        EstimateReplicas(MetricView(metric), pods, current, now);
    if (!estimate) {
      problem = estimate.error().message;
      continue;
    }
    wish = std::max(wish.value_or(0), estimate->replicas);
    reported = reported.Appended(MetricView(metric).Reporting(estimate->current));
  }
  report.Set("currentMetrics", reported);
  // A metric that cannot be read might have called for more.
  if (!wish || (!problem.empty() && *wish < current)) {
    report.Say("ScalingActive", false, "FailedGetResourceMetric", problem);
    return current;
  }
  report.Say("ScalingActive", true, "ValidMetricFound", "its metrics can be read");
  const auto [replicas, limit] = history.Decide(autoscaler, current, *wish, now);
  report.Say("ScalingLimited", !limit.empty(), limit.empty() ? "DesiredWithinRange" : limit,
             limit.empty() ? "no limit is reached" : "the metrics call for a size beyond a limit");
  return replicas;
}

std::vector<MeasuredPod> Autoscalers::Measure(WorkloadView target) {
  std::vector<MeasuredPod> pods;
  const Result<LabelSelector> selector = LabelSelector::FromValue(target.selector());
  if (!selector || rules_.syncing()) return pods;
  rules_.Refresh();
  PassingReader reader;
  for (const LabelIndex::Entry* entry : pods_by_label_.Select(target.key().ns, *selector, reader)) {
    const Value& pod = pods_->Find(entry->first);
    pods.push_back({pod, samples_->state() == Collection::State::kUnavailable
                             ? SampleOf(PodView(pod))
                             : samples_->Find(entry->first)});
  }
  return pods;
}

Value Autoscalers::SampleOf(PodView pod) {
  const Value& node = nodes_->Find({"", pod.node_name().str()});
  if (node.is_null() || kubelet::IsDown(node)) return {};
  const Time now = runtime_.executor().Now();
  Random random = runtime_.random().Fork(pod.uid().str()).Fork(now.time_since_epoch().count());
  Value containers;
  for (const Value& container : kubelet::RunningContainers(pod.object())) {
    const kubelet::Usage usage =
        rules_.Of({node, pod.object(), container, now, Random(random.Next())});
    containers = containers.Appended(
        Value::Object({{"name", container["name"]}, {"usage", kubelet::ToValue(usage)}}));
  }
  return Value::Object({{"containers", containers},
                        {"timestamp", FormatTime(now)},
                        {"window", FormatDuration(kScalingPeriod)}});
}

}  // namespace kstage::stand_ins
