#pragma once

#include <cstdint>

#include "kube/object.h"

namespace kstage::stand_ins {

// Reads an item of an autoscaler's `spec.metrics`.
class MetricView {
 public:
  explicit MetricView(const Value& metric)
      : metric_(metric),
        source_(metric[metric.has("resource") ? "resource" : "containerResource"]) {}

  // "cpu" or "memory". Null for a metric of another type.
  const Value& resource() const { return source_["name"]; }
  // Null for all of a pod's.
  const Value& container() const { return source_["container"]; }
  // One of these two is null.
  const Value& utilization() const { return source_["target"]["averageUtilization"]; }
  const Value& average() const { return source_["target"]["averageValue"]; }

  // The item of `status.currentMetrics` that reports this.
  Value Reporting(const Value& current) const {
    return metric_.With(container().is_null() ? "resource" : "containerResource",
                        source_.Without("target").With("current", current));
  }

 private:
  const Value& metric_;
  const Value& source_;
};

// Reads a HorizontalPodAutoscaler of either version, with or without its defaults.
class AutoscalerView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  bool is_v1() const { return api_version() == "autoscaling/v1"; }
  const Value& target() const { return spec()["scaleTargetRef"]; }
  int64_t min_replicas() const {
    return spec().has("minReplicas") ? spec()["minReplicas"].integer() : 1;
  }
  int64_t max_replicas() const { return spec()["maxReplicas"].integer(); }
  const Value& behavior() const { return spec()["behavior"]; }
  // Read each with MetricView.
  Value metrics() const {
    if (!spec()["metrics"].empty()) return spec()["metrics"];
    const Value& percent = spec()["targetCPUUtilizationPercentage"];
    const Value target = Value::Object(
        {{"type", "Utilization"}, {"averageUtilization", percent.is_null() ? Value(80) : percent}});
    return Value::Array(
        {Value::Object({{"type", "Resource"},
                        {"resource", Value::Object({{"name", "cpu"}, {"target", target}})}})});
  }
};

}  // namespace kstage::stand_ins
