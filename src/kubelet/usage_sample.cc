#include "kubelet/usage_sample.h"

namespace kstage::kubelet {

Value RunOf(const Value& pod, const Value& container_name) {
  const std::string_view phase = pod["status"]["phase"].str();
  if (phase != "Running" && phase != "Pending") return {};
  for (const std::string_view list : {"containerStatuses", "initContainerStatuses"}) {
    for (const Value& status : pod["status"][list].items()) {
      if (status["name"] != container_name || !status["state"].has("running")) continue;
      return Value::Array({status["restartCount"], status["containerID"], status["state"]});
    }
  }
  return {};
}

std::vector<Value> RunningContainers(const Value& pod) {
  std::vector<Value> running;
  for (const std::string_view list : {"initContainers", "containers"}) {
    for (const Value& container : pod["spec"][list].items()) {
      if (!RunOf(pod, container["name"]).is_null()) running.push_back(container);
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
