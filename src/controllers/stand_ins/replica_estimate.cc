#include "controllers/stand_ins/replica_estimate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "kube/pod.h"
#include "kube/quantity.h"

namespace kstage::stand_ins {
namespace {

// The real controller manager's defaults.
constexpr double kTolerance = 0.1;
constexpr Duration kCpuInitialization = 5min;
constexpr Duration kInitialReadinessDelay = 30s;

int64_t MilliOf(const Value& quantity) {
  return Quantity::FromValue(quantity).value_or(Quantity()).ToMilli();
}

// Of some pods together, in thousandths.
struct Load {
  Load operator+(const Load& other) const {
    return {pods + other.pods, usage + other.usage, request + other.request};
  }

  int64_t pods = 0;
  int64_t usage = 0;
  int64_t request = 0;
};

std::optional<int64_t> UsageOf(const Value& sample, MetricView metric) {
  std::optional<int64_t> usage;
  for (const Value& container : sample["containers"].items()) {
    if (!metric.container().is_null() && container["name"] != metric.container()) continue;
    const Value& amount = container["usage"][metric.resource().str()];
    if (amount.is_null()) return std::nullopt;
    usage = usage.value_or(0) + MilliOf(amount);
  }
  return usage;
}

Result<int64_t> RequestOf(PodView pod, MetricView metric) {
  const PodSpecView spec = pod.pod_spec();
  const std::string_view resource = metric.resource().str();
  if (metric.container().is_null() && spec.requests().has(resource))
    return MilliOf(spec.requests()[resource]);
  int64_t request = 0;
  for (const Value* list : {&spec.containers(), &spec.init_containers()}) {
    for (const Value& item : list->items()) {
      const ContainerView container(item);
      if ((list == &spec.init_containers() && !container.is_sidecar()) ||
          (!metric.container().is_null() && container.name() != metric.container())) {
        continue;
      }
      if (!container.requests().has(resource))
        return Fail("the container {} requests no {}", container.name().str(), resource);
      request += MilliOf(container.requests()[resource]);
    }
  }
  return request;
}

// A pod's use of CPU while it starts says little about its load.
bool IsWarmingUp(PodView pod, const Value& sample, Time now) {
  const std::optional<Time> started = ParseTime(pod.status()["startTime"].str());
  if (!started || !pod.readiness().exists()) return true;
  const Time changed = pod.readiness().since().value_or(Time());
  if (*started + kCpuInitialization <= now)
    return pod.readiness().is_false() && *started + kInitialReadinessDelay > changed;
  return pod.readiness().is_false() ||
         ParseTime(sample["timestamp"].str()).value_or(Time()) <
             changed + ParseDuration(sample["window"].str()).value_or(0s);
}

struct Loads {
  Load measured;
  Load unmeasured;
  Load unready;
};

Result<Loads> SortPods(MetricView metric, std::span<const MeasuredPod> pods, Time now) {
  Loads loads;
  for (const auto& [object, sample] : pods) {
    const PodView pod(object);
    Load load{.pods = 1};
    if (!metric.utilization().is_null()) {
      KSTAGE_ASSIGN(load.request, RequestOf(pod, metric));
    }
    if (pod.terminating() || pod.phase() == PodPhase::kFailed) continue;
    const std::optional<int64_t> usage = UsageOf(sample, metric);
    if (pod.phase() == PodPhase::kPending ||
        (usage && metric.resource().str() == "cpu" && IsWarmingUp(pod, sample, now))) {
      loads.unready = loads.unready + load;
    } else if (usage) {
      load.usage = *usage;
      loads.measured = loads.measured + load;
    } else {
      loads.unmeasured = loads.unmeasured + load;
    }
  }
  return loads;
}

bool IsNearTarget(double ratio) { return ratio >= 1 - kTolerance && ratio <= 1 + kTolerance; }

int64_t Scaled(int64_t pods, double ratio) {
  return static_cast<int64_t>(
      std::min<double>(std::ceil(ratio * static_cast<double>(pods)), INT32_MAX));
}

}  // namespace

Result<ReplicaEstimate> EstimateReplicas(MetricView metric, std::span<const MeasuredPod> pods,
                                         int64_t replicas, Time now) {
  const bool relative = !metric.utilization().is_null();
  const int64_t target = relative ? metric.utilization().integer() : MilliOf(metric.average());
  if (metric.resource().is_null() || target <= 0) return Fail("only CPU and memory are measured");
  KSTAGE_ASSIGN(Loads loads, SortPods(metric, pods, now));
  const Load& measured = loads.measured;
  if (measured.pods == 0 || (relative && measured.request == 0))
    return Fail("no ready pod has a measure of {}", metric.resource().str());

  const auto level = [&](const Load& load) {
    return relative ? static_cast<int64_t>(static_cast<__int128>(load.usage) * 100 / load.request)
                    : load.usage / load.pods;
  };
  const auto ratio_of = [&](const Load& load) {
    return static_cast<double>(level(load)) / static_cast<double>(target);
  };
  const Quantity average = *Quantity::Parse(fmt::format("{}m", measured.usage / measured.pods));
  ReplicaEstimate estimate{replicas, Value().With("averageValue", average.ToString())};
  if (relative) estimate.current = estimate.current.With("averageUtilization", level(measured));

  const double ratio = ratio_of(measured);
  Load all = measured;
  if (ratio > 1) all = all + loads.unmeasured + loads.unready;
  if (ratio < 1) {
    Load& unmeasured = loads.unmeasured;
    unmeasured.usage = relative ? unmeasured.request * std::max<int64_t>(target, 100) / 100
                                : unmeasured.pods * target;
    all = all + unmeasured;
  }
  const double cautious = ratio_of(all);
  if (IsNearTarget(cautious) || (cautious > 1) != (ratio > 1)) return estimate;
  const int64_t wanted = Scaled(all.pods, cautious);
  if (all.pods == measured.pods || (cautious > 1) == (wanted > replicas))
    estimate.replicas = wanted;
  return estimate;
}

}  // namespace kstage::stand_ins
