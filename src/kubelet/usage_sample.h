#pragma once

// The parts that the objects of the metrics kinds are made of.

#include <vector>

#include "kubelet/usage_sampler.h"

namespace kstage::kubelet {

// What identifies the present run of a container; null if it is not running.
Value RunOf(const Value& pod, const Value& container_name);
// From the pod's spec, init containers first.
std::vector<Value> RunningContainers(const Value& pod);

Value ToValue(const Usage& usage);
// An object of that kind, with the name, namespace and labels of its pod or node.
Value MetricsSkeleton(const KindRef& kind, const Value& subject);

}  // namespace kstage::kubelet
