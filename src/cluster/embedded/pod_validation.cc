#include "cluster/embedded/pod_validation.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "cluster/embedded/editing.h"

namespace kstage::embedded {
namespace {

Result<> ValidateContainers(const Value& spec) {
  if (spec["containers"].empty()) return Fail("spec.containers: needs at least one container");
  std::vector<Value> names;
  for (const char* list : {"initContainers", "containers"}) {
    for (size_t i = 0; i < spec[list].size(); ++i) {
      const Value& container = spec[list].at(i);
      if (container["name"].str().empty()) return Fail("spec.{}[{}].name: is required", list, i);
      if (!container.has("image")) return Fail("spec.{}[{}].image: is required", list, i);
      if (std::ranges::contains(names, container["name"])) {
        return Fail("spec.{}[{}].name: {:?} is used twice", list, i, container["name"].str());
      }
      names.push_back(container["name"]);
    }
  }
  return {};
}

Value ImmutablePart(Value spec, bool gated) {
  for (const char* list : {"initContainers", "containers"}) {
    spec = EditItems(spec, list, [](const Value& container) { return container.Without("image"); });
  }
  if (gated) spec = spec.Without("nodeSelector").Without("affinity");
  return spec.Without("activeDeadlineSeconds").Without("tolerations").Without("schedulingGates");
}

Result<> ValidateSpecChange(const Value& before, const Value& after) {
  const bool gated = before.has("schedulingGates");
  if (ImmutablePart(before, gated) != ImmutablePart(after, gated)) {
    return Fail(
        "spec: only images, activeDeadlineSeconds, tolerations and schedulingGates can change");
  }
  for (const Value& gate : after["schedulingGates"].items()) {
    if (!std::ranges::contains(before["schedulingGates"].items(), gate)) {
      return Fail("spec.schedulingGates: can only be removed");
    }
  }
  return ValidateContainers(after);
}

const Value& Named(const Value& list, const Value& name) {
  const auto found =
      std::ranges::find(list.items(), name, [](const Value& item) { return item["name"]; });
  return found != list.items().end() ? *found : Value::Null();
}

Result<> ValidateRestarts(const Value& before, const Value& pod, const char* statuses,
                          const char* containers) {
  for (const Value& old : before["status"][statuses].items()) {
    const Value& ended = old["state"]["terminated"];
    const Value& status = Named(pod["status"][statuses], old["name"]);
    if (ended.is_null() || status.is_null() || status["state"].has("terminated")) continue;
    const Value& own = Named(pod["spec"][containers], old["name"])["restartPolicy"];
    const std::string_view policy = (own.is_null() ? pod["spec"]["restartPolicy"] : own).str();
    if (policy == "Always" || (policy == "OnFailure" && ended["exitCode"] != 0)) continue;
    return Fail("status.{}: container {:?} has ended, and restartPolicy {} keeps it so", statuses,
                old["name"].str(), policy);
  }
  return {};
}

Result<> ValidateStatusChange(const Value& before, const Value& pod) {
  const Value& status = pod["status"];
  if (status["qosClass"] != before["status"]["qosClass"]) {
    return Fail("status.qosClass: cannot change");
  }
  if (status.has("hostIPs") && status["hostIPs"].at(0)["ip"] != status["hostIP"]) {
    return Fail("status.hostIPs[0].ip: must equal hostIP");
  }
  for (const char* list : {"podIPs", "hostIPs"}) {
    const auto v6 = std::ranges::count_if(
        status[list].items(), [](const Value& entry) { return entry["ip"].str().contains(':'); });
    if (v6 > 1 || status[list].size() - v6 > 1) {
      return Fail("status.{}: has room for one address of each family", list);
    }
  }
  KSTAGE_TRY(ValidateRestarts(before, pod, "containerStatuses", "containers"));
  return ValidateRestarts(before, pod, "initContainerStatuses", "initContainers");
}

}  // namespace

Result<> ValidatePod(const Value& before, const Value& pod) {
  const Value& spec = pod["spec"];
  if (before.is_null()) {
    if (spec.has("nodeName") && spec.has("schedulingGates")) {
      return Fail("spec.nodeName: cannot be set while there are scheduling gates");
    }
    return ValidateContainers(spec);
  }
  if (spec != before["spec"]) KSTAGE_TRY(ValidateSpecChange(before["spec"], spec));
  if (pod["status"] != before["status"]) KSTAGE_TRY(ValidateStatusChange(before, pod));
  return {};
}

}  // namespace kstage::embedded
