#include "kube/pod.h"

#include <algorithm>

#include "kube/quantity.h"

namespace kstage {
namespace {

bool IsPositive(const Value& quantity) {
  return !quantity.is_null() && quantity.str() != "0" && !quantity.str().starts_with('-');
}

}  // namespace

std::string_view QosClassOf(PodSpecView pod_spec) {
  const Value& spec = pod_spec.value();
  bool any = false;
  bool guaranteed = true;
  const auto count = [&](const Value& holder) {
    for (const char* name : {"cpu", "memory"}) {
      const Value& request = holder["resources"]["requests"][name];
      const Value& limit = holder["resources"]["limits"][name];
      any |= IsPositive(request) || IsPositive(limit);
      guaranteed &=
          IsPositive(limit) && (request == limit || request.is_null() ||
                                *Quantity::FromValue(request) == *Quantity::FromValue(limit));
    }
  };
  if (spec["resources"].empty()) {
    std::ranges::for_each(spec["initContainers"].items(), count);
    std::ranges::for_each(spec["containers"].items(), count);
  } else {
    count(spec);
  }
  return !any ? "BestEffort" : guaranteed ? "Guaranteed" : "Burstable";
}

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
