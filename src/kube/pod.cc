#include "kube/pod.h"

namespace kstage {

const Value& ContainerView::port(const Value& name) const {
  return FindBy(container_["ports"].items(), "name", name)["containerPort"];
}

ContainerView PodSpecView::running_container(const Value& name) const {
  const ContainerView init(FindBy(init_containers().items(), "name", name));
  return init.is_sidecar() ? init : ContainerView(FindBy(containers().items(), "name", name));
}

PodPhase PodView::phase() const {
  const std::string_view phase = status()["phase"].str();
  if (phase == "Running") return PodPhase::kRunning;
  if (phase == "Succeeded") return PodPhase::kSucceeded;
  if (phase == "Failed") return PodPhase::kFailed;
  return phase == "Unknown" ? PodPhase::kUnknown : PodPhase::kPending;
}

int64_t PodView::restarts() const {
  int64_t restarts = 0;
  for (const std::span<const Value> statuses : {init_container_statuses(), container_statuses()}) {
    for (const Value& container : statuses) restarts += ContainerStatusView(container).restarts();
  }
  return restarts;
}

}  // namespace kstage
