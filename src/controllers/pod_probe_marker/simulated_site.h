#pragma once

#include <functional>
#include <memory>

#include "controllers/pod_probe_marker/probe_site.h"
#include "runtime/collection.h"

namespace kstage::probes {

// Sites that dial and execute nothing. They take containers from the status of the pods that are
// `ours`, and outcomes from the annotation probe.kstage.dev/<marker>.<probe>.
ProbeSites SimulatedSites(std::shared_ptr<Collection> pods,
                          std::function<bool(const Value& pod)> ours);

}  // namespace kstage::probes
