#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "local_cluster/release.h"
#include "net/reserved_port.h"
#include "value/value.h"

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

// Those with which a controller manager signs certificates, if the folder has the authority's key.
std::vector<std::string> SigningFlags();

// What answers with success once the component does its job.
struct ReadinessProbe {
  std::string server;
  std::string target;
};
ReadinessProbe ProbeOf(PlaneComponent component, const PlanePorts& ports);

// The account `default` of the namespace `default`, without which pods are refused there. A
// controller manager makes it.
Value DefaultAccount();

}  // namespace kstage
