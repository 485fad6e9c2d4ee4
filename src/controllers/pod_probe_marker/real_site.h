#pragma once

#include <string>

#include "controllers/pod_probe_marker/probe_site.h"
#include "net/event_loop.h"

namespace kstage::probes {

// Sites on this machine. They ask the container runtime at a CRI socket about containers, and have
// it run commands; they connect to pods themselves. None waits for another.
Result<ProbeSites> RealSites(EventLoop& loop, const std::string& cri_socket);

// The socket of containerd, CRI-O or cri-dockerd under a folder such as /run.
Result<std::string> FindCriSocket(const std::string& folder);

}  // namespace kstage::probes
