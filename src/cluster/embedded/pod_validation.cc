#include "cluster/embedded/pod_validation.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "cluster/embedded/editing.h"
#include "kube/pod.h"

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

Result<> ValidateRestarts(const Value& before, const Value& pod, const char* statuses,
                          const char* containers) {
  const PodSpecView spec = PodView(pod).pod_spec();
  for (const Value& old : PodView(before).status()[statuses].items()) {
    const Value& ended = ContainerStatusView(old).terminated();
    const Value& status = FindBy(PodView(pod).status()[statuses].items(), "name", old["name"]);
    if (ended.is_null() || status.is_null() || status["state"].has("terminated")) continue;
    const Value& own =
        FindBy(spec.value()[containers].items(), "name", old["name"])["restartPolicy"];
    const std::string_view policy = own.is_null() ? spec.restart_policy() : own.str();
    if (policy == "Always" || (policy == "OnFailure" && ended["exitCode"] != 0)) continue;
    return Fail("status.{}: container {:?} has ended, and restartPolicy {} keeps it so", statuses,
                old["name"].str(), policy);
  }
  return {};
}

Result<> ValidateStatusChange(const Value& before, const Value& pod) {
  const Value& status = PodView(pod).status();
  if (status["qosClass"] != PodView(before).status()["qosClass"]) {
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
  const PodView old(before);
  const PodView view(pod);
  if (!old.exists()) {
    if (view.bound() && view.pod_spec().gated()) {
      return Fail("spec.nodeName: cannot be set while there are scheduling gates");
    }
    return ValidateContainers(view.spec());
  }
  if (view.spec() != old.spec()) KSTAGE_TRY(ValidateSpecChange(old.spec(), view.spec()));
  if (view.status() != old.status()) KSTAGE_TRY(ValidateStatusChange(before, pod));
  return {};
}

}  // namespace kstage::embedded
