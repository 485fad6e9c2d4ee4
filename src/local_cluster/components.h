#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "local_cluster/release.h"
#include "net/reserved_port.h"

namespace kstage {

// In the order in which they start.
enum class PlaneComponent { kEtcd, kApiServer, kControllerManager, kScheduler };

struct PlanePorts {
  ReservedPort etcd_client;
  ReservedPort etcd_peer;
  ReservedPort api_server;
  ReservedPort scheduler;
};

// By default, those of environment.yml.
struct PlaneReleases {
  Release etcd{3, 4, 16};
  Release kubernetes{1, 34};
};

std::string_view ProgramOf(PlaneComponent component);

// The program and its flags. Paths are relative to the plane's folder.
std::vector<std::string> CommandOf(PlaneComponent component, const PlanePorts& ports,
                                   const PlaneReleases& releases = {});

// What answers with success once the component does its job.
struct ReadinessProbe {
  std::string server;
  std::string target;
};
ReadinessProbe ProbeOf(PlaneComponent component, const PlanePorts& ports);

}  // namespace kstage
