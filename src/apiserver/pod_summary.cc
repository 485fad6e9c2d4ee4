#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "apiserver/columns.h"

namespace kstage::apiserver {
namespace {

struct Restarts {
  void Add(const Value& status) {
    count += ContainerStatusView(status).restarts();
    const Value& ended = status["lastState"]["terminated"]["finishedAt"];
    if (ended.str() > latest.str()) latest = ended;
  }

  int64_t count = 0;
  Value latest;
};

std::string WhyItEnded(const Value& terminated) {
  if (!terminated["reason"].str().empty()) return std::string(terminated["reason"].str());
  const int64_t signal = terminated["signal"].integer();
  return signal != 0 ? fmt::format("Signal:{}", signal)
                     : fmt::format("ExitCode:{}", terminated["exitCode"].integer());
}

}  // namespace

PodSummary::PodSummary(const PodView& pod, Time now) : status(pod.status()["phase"].str()) {
  const PodSpecView spec = pod.pod_spec();
  if (pod.status().has("reason")) status = pod.status()["reason"].str();
  if (pod.condition("PodScheduled").reason() == "SchedulingGated") status = "SchedulingGated";
  int ready_count = 0;
  Restarts all;
  Restarts of_sidecars;
  bool initialising = false;
  for (size_t i = 0; i < pod.init_container_statuses().size() && !initialising; ++i) {
    const Value& item = pod.init_container_statuses()[i];
    const ContainerStatusView container(item);
    const bool is_sidecar = spec.running_container(item["name"]).exists();
    all.Add(item);
    if (is_sidecar) of_sidecars.Add(item);
    if (container.terminated()["exitCode"] == 0) continue;
    if (is_sidecar && item["started"].boolean()) {
      ready_count += item["ready"].boolean() ? 1 : 0;
      continue;
    }
    initialising = true;
    const std::string_view waits_for = container.waiting()["reason"].str();
    status = fmt::format("Init:{}/{}", i, spec.init_containers().size());
    if (!waits_for.empty() && waits_for != "PodInitializing")
      status = fmt::format("Init:{}", waits_for);
    if (!container.terminated().is_null()) status = "Init:" + WhyItEnded(container.terminated());
  }
  if (!initialising || pod.condition("Initialized").is_true()) {
    all = of_sidecars;
    bool one_runs = false;
    std::string failure;
    for (const Value& item : pod.container_statuses() | std::views::reverse) {
      const ContainerStatusView container(item);
      all.Add(item);
      if (container.waiting().has("reason")) {
        status = container.waiting()["reason"].str();
      } else if (!container.terminated().is_null()) {
        status = WhyItEnded(container.terminated());
        if (container.terminated()["exitCode"] != 0) failure = status;
      } else if (item["ready"].boolean() && !container.running().is_null()) {
        one_runs = true;
        ++ready_count;
      }
    }
    if (status == "Completed" && one_runs && pod.ready()) status = "Running";
    if (status == "Completed" && !failure.empty()) status = failure;
    if (status == "Completed" && one_runs) status = "NotReady";
  }
  if (pod.terminating() && !pod.ended()) status = "Terminating";
  if (pod.terminating() && pod.status()["reason"] == "NodeLost") status = "Unknown";

  const auto sidecars = std::ranges::count_if(
      spec.init_containers().items(),
      [](const Value& container) { return ContainerView(container).is_sidecar(); });
  ready = fmt::format("{}/{}", ready_count, spec.containers().size() + sidecars);
  restarts = std::to_string(all.count);
  if (all.count > 0 && !all.latest.is_null())
    restarts += fmt::format(" ({} ago)", AgeOf(all.latest, now));
}

}  // namespace kstage::apiserver
