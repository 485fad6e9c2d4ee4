#pragma once

#include <string>

#include "controllers/pod_probe_marker/probe_site.h"
#include "net/event_loop.h"

namespace kstage::probes {

// Sites on this machine. They ask the container runtime at a CRI socket about containers, and have
// it run commands; they connect to pods themselves. None waits for another.
Result<ProbeSites> RealSites(EventLoop& loop, const std::string& cri_socket);

// Of the sockets of containerd, CRI-O and cri-dockerd under a folder such as /run, the first at
// which a runtime answers. It runs the loop meanwhile.
Result<std::string> FindCriSocket(EventLoop& loop, const std::string& folder);

}  // namespace kstage::probes
