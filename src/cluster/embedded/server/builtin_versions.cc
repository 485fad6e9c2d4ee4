#include "cluster/embedded/server/builtin_versions.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "cluster/embedded/editing.h"
#include "value/json.h"

namespace kstage::embedded {
namespace {

// Core's name, and that of events.k8s.io.
constexpr std::pair<std::string_view, std::string_view> kEventFields[] = {
    {"involvedObject", "regarding"},
    {"message", "note"},
    {"reportingComponent", "reportingController"},
    {"source", "deprecatedSource"},
    {"firstTimestamp", "deprecatedFirstTimestamp"},
    {"lastTimestamp", "deprecatedLastTimestamp"},
    {"count", "deprecatedCount"}};

Value OtherEvent(const Value& event) {
  const bool core = event["apiVersion"].str() == "v1";
  std::vector<Value::Member> members;
  for (auto [key, value] : event.members()) {
    std::string_view name = key;
    for (const auto& [in_core, in_group] : kEventFields) {
      if (key == (core ? in_core : in_group)) name = core ? in_group : in_core;
    }
    members.emplace_back(name, value);
  }
  members.emplace_back("apiVersion", core ? "events.k8s.io/v1" : "v1");
  return Value::Object(members);
}

// Where autoscaling/v1 carries what it has no field for.
constexpr std::string_view kUnsaid = "autoscaling.alpha.kubernetes.io/kstage-v2";

bool IsCpuShare(const Value& metric, std::string_view side) {
  return metric["resource"]["name"] == "cpu" && metric["resource"][side].has("averageUtilization");
}

Value CpuShare(const Value& metrics, std::string_view side) {
  for (const Value& metric : metrics.items()) {
    if (IsCpuShare(metric, side)) return metric["resource"][side]["averageUtilization"];
  }
  return {};
}

Value WithCpuShare(const Value& metrics, std::string_view side, const Value& share) {
  if (share == CpuShare(metrics, side)) return metrics;
  std::vector<Value> rest(std::from_range, metrics.items());
  std::erase_if(rest, [&](const Value& metric) { return IsCpuShare(metric, side); });
  if (share.is_null()) return Value::Array(rest);
  Value amount = Value::Object({{"averageUtilization", share}});
  if (side == "target") amount = amount.With("type", "Utilization");
  return Value::Array(rest).Appended(Value::Object(
      {{"type", "Resource"}, {"resource", Value::Object({{"name", "cpu"}, {side, amount}})}}));
}

Value AutoscalerV1(const Value& v2) {
  const Value& spec = v2["spec"];
  const Value& status = v2["status"];
  const Value target = CpuShare(spec["metrics"], "target");
  const bool says_all = spec["metrics"] == WithCpuShare({}, "target", target);
  const Value unsaid = WithDefaults({}, {{"behavior", spec["behavior"]},
                                         {"conditions", status["conditions"]},
                                         {"currentMetrics", status["currentMetrics"]},
                                         {"metrics", says_all ? Value() : spec["metrics"]}});
  const Value v1 = v2.With("apiVersion", "autoscaling/v1")
                       .WithPath({"spec", "targetCPUUtilizationPercentage"}, target)
                       .WithPath({"status", "currentCPUUtilizationPercentage"},
                                 CpuShare(status["currentMetrics"], "current"));
  return unsaid.is_null() ? v1 : v1.WithPath({"metadata", "annotations", kUnsaid}, ToJson(unsaid));
}

Value AutoscalerV2(const Value& v1) {
  const Value unsaid = ParseJson(v1["metadata"]["annotations"][kUnsaid].str()).value_or(Value());
  const Value& target = v1["spec"]["targetCPUUtilizationPercentage"];
  const Value metrics = WithCpuShare(unsaid["metrics"], "target", target);
  return v1.With("apiVersion", "autoscaling/v2")
      .WithoutPath({"metadata", "annotations", kUnsaid})
      .WithPath({"spec", "behavior"}, unsaid["behavior"])
      .WithPath({"spec", "metrics"}, metrics.empty() ? WithCpuShare({}, "target", 80) : metrics)
      .WithPath({"status", "conditions"}, unsaid["conditions"])
      .WithPath({"status", "currentMetrics"},
                WithCpuShare(unsaid["currentMetrics"], "current",
                             v1["status"]["currentCPUUtilizationPercentage"]));
}

}  // namespace

KindRef StoredKindOf(const KindRef& kind) {
  if (kind.kind == "Event") return {"v1", kind.kind};
  return kind.kind == "HorizontalPodAutoscaler" ? KindRef{"autoscaling/v2", kind.kind} : kind;
}

Value InOtherVersion(const Value& object) {
  if (object["kind"].str() == "Event") return OtherEvent(object);
  return object["apiVersion"].str() == "autoscaling/v1" ? AutoscalerV2(object)
                                                        : AutoscalerV1(object);
}

}  // namespace kstage::embedded
