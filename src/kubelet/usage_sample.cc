#include "kubelet/usage_sample.h"

#include "kube/pod.h"

namespace kstage::kubelet {

Value RunOf(const Value& pod, const Value& container_name) {
  const PodView view(pod);
  if (view.ended() || view.phase() == PodPhase::kUnknown) return {};
  for (const auto statuses : {view.container_statuses(), view.init_container_statuses()}) {
    for (const Value& status : statuses) {
      if (status["name"] != container_name || !status["state"].has("running")) continue;
      return Value::Array({status["restartCount"], status["containerID"], status["state"]});
    }
  }
  return {};
}

std::vector<Value> RunningContainers(const Value& pod) {
  std::vector<Value> running;
  const PodSpecView spec = PodView(pod).pod_spec();
  for (const auto containers : {spec.init_containers().items(), spec.containers().items()}) {
    for (const Value& container : containers) {
      if (!RunOf(pod, ContainerView(container).name()).is_null()) running.push_back(container);
    }
  }
  return running;
}

Value ToValue(const Usage& usage) {
  return Value::Object({{"cpu", usage.cpu.ToString()}, {"memory", usage.memory.ToString()}});
}

Value MetricsSkeleton(const KindRef& kind, const Value& subject) {
  Value metadata = Value::Object({{"name", subject["metadata"]["name"]}});
  for (const std::string_view field : {"namespace", "labels"}) {
    if (const Value* value = subject["metadata"].Find(field))
      metadata = metadata.With(field, *value);
  }
  return Value::Object(
      {{"apiVersion", kind.api_version}, {"kind", kind.kind}, {"metadata", metadata}});
}

}  // namespace kstage::kubelet
