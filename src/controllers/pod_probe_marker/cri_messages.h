#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

#include "controllers/pod_probe_marker/probe_site.h"

// The three calls of CRI v1 that probes need, in protobuf's wire format.
namespace kstage::probes::cri {

std::string ListContainersRequest(std::string_view pod_uid);
// The ID of the newest container of that name; empty if there is none.
Result<std::string> NewestContainer(std::string_view response, std::string_view name);

std::string ContainerStatusRequest(std::string_view id);
Result<Container> ContainerFrom(std::string_view response);

std::string ExecSyncRequest(std::string_view id, std::span<const Value> command, Duration timeout);
Result<Outcome> OutcomeFrom(std::string_view response);

}  // namespace kstage::probes::cri
