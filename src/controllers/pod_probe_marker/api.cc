#include "controllers/pod_probe_marker/api.h"

namespace kstage::probes {

std::optional<ProbeRef> ProbeRef::Decode(std::string_view ns, std::string_view name) {
  const size_t mark = name.find('#');
  if (mark == std::string_view::npos) return std::nullopt;
  return ProbeRef{{ns, name.substr(0, mark)}, name.substr(mark + 1)};
}

const Value& FindBy(std::span<const Value> items, std::string_view field, const Value& wanted) {
  for (const Value& item : items) {
    if (item[field] == wanted) return item;
  }
  return Value::Null();
}

bool IsActive(const Value& pod) {
  const std::string_view phase = pod["status"]["phase"].str();
  return !pod.is_null() && !ObjectView(pod).terminating() && phase != "Succeeded" &&
         phase != "Failed";
}

bool IsServerless(const Value& node) {
  return ObjectView(node).labels()["type"].str() == "virtual-kubelet";
}

const Value& FindContainer(const Value& pod, const Value& name) {
  const Value& init = FindBy(pod["spec"]["initContainers"].items(), "name", name);
  if (init["restartPolicy"].str() == "Always") return init;
  return FindBy(pod["spec"]["containers"].items(), "name", name);
}

}  // namespace kstage::probes
