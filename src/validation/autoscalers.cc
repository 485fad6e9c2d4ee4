#include <algorithm>
#include <utility>

#include "validation/kind_checks.h"
#include "validation/pod_spec.h"

namespace kstage::validation {
namespace {

// Each type of metric and its field, in the order in which the API server looks at them.
constexpr std::pair<std::string_view, std::string_view> kMetricSources[] = {
    {"Object", "object"},
    {"External", "external"},
    {"Pods", "pods"},
    {"Resource", "resource"},
    {"ContainerResource", "containerResource"}};

void CheckObjectName(const Field& reference, bool needs_group) {
  reference["kind"].IsNeeded(kPathSegment);
  reference["name"].IsNeeded(kPathSegment);
  const Field version = reference["apiVersion"];
  if (std::ranges::count(version.str(), '/') > 1 ||
      (needs_group && (!version.str().contains('/') || version.str().starts_with('/')))) {
    version.Invalid("must be a group and a version, such as apps/v1");
  }
}

// The target needs `usual` or `other`.
void CheckTarget(const Field& target, const char* usual, const char* other, bool exclusive) {
  const Field type = target["type"];
  type.Needed();
  if (!type.IsAmong({"Utilization", "Value", "AverageValue"}))
    type.Invalid("must be Utilization, Value or AverageValue");
  for (const Field& amount : {target["value"], target["averageValue"]}) {
    if (IsNegative(amount.value()) || amount.str() == "0") amount.Invalid("must be positive");
  }
  target["averageUtilization"].AtLeast(1);
  if (!target[other].is_set()) target[usual].Needed();
  if (exclusive && target[usual].is_set())
    target[other].NotAllowed(std::string("cannot be set together with ") + usual);
}

void CheckMetricSource(std::string_view type, const Field& source) {
  if (type.ends_with("Resource")) {
    source["name"].Needed();
    if (type == "ContainerResource") source["container"].IsNeeded(kDnsLabel);
    return CheckTarget(source["target"], "averageUtilization", "averageValue", true);
  }
  source["metric"]["name"].IsNeeded(kPathSegment);
  if (type == "Object") CheckObjectName(source["describedObject"], false);
  CheckTarget(source["target"], "averageValue", type == "Pods" ? "averageValue" : "value",
              type == "External");
}

void CheckMetric(const Field& metric) {
  metric["type"].Needed();
  metric["type"].IsOneOf({"ContainerResource", "External", "Object", "Pods", "Resource"});
  const bool several = metric.value().Without("type").size() > 1;
  bool first = true;
  for (const auto& [type, key] : kMetricSources) {
    const Field source = metric[key];
    const bool wanted = metric["type"].str() == type;
    if (wanted && !source.is_set()) source.Required("the type of the metric needs it");
    if (!wanted && several) source.NotAllowed("is not for the type of the metric");
    if (source.is_set() && std::exchange(first, false)) CheckMetricSource(type, source);
  }
}

void CheckScalingRules(const Field& rules) {
  rules["stabilizationWindowSeconds"].Between(0, 3600);
  rules["selectPolicy"].IfSetIsOneOf({"Disabled", "Max", "Min"});
  if (rules.is_set()) rules["policies"].Needed();
  for (const Field& policy : rules["policies"].items()) {
    policy["type"].IsOneOf({"Percent", "Pods"});
    policy["value"].AtLeast(1);
    policy["periodSeconds"].Between(1, 1800);
  }
}

}  // namespace

void CheckAutoscaler(const Change& change) {
  const Field spec = change.object["spec"];
  spec["minReplicas"].AtLeast(1);
  spec["maxReplicas"].AtLeast(std::max<int64_t>(spec["minReplicas"].integer(), 1));
  const Field target = spec["scaleTargetRef"];
  CheckObjectName(target, target["kind"].str() != "ReplicationController");
  bool from_outside = false;
  for (const Field& metric : spec["metrics"].items()) {
    CheckMetric(metric);
    from_outside |= metric["type"].IsAmong({"Object", "External"});
  }
  if (spec["minReplicas"].value() == 0 && !from_outside)
    spec["metrics"].Forbidden("without pods, only an Object or External metric has a value");
  spec["targetCPUUtilizationPercentage"]
      .Called("spec.metrics[0].resource.target.averageUtilization")
      .AtLeast(1);
  CheckScalingRules(spec["behavior"]["scaleUp"]);
  CheckScalingRules(spec["behavior"]["scaleDown"]);
}

}  // namespace kstage::validation
