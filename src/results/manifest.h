#pragma once

#include <functional>

#include "value/value.h"

// From a recorded object to what a user would have sent to make it.
namespace kstage::results {

// Without its status, its binding, and all else that belongs to the cluster which it was in. A node
// keeps its resources, and is marked as simulated.
Value ManifestOf(const Value& object);

// Edits a pod, or the pods' template in a workload. Other objects stay as they are.
Value WithPods(const Value& object, const std::function<Value(const Value& pod)>& edit);

// A pod or a template that starts without the ConfigMaps and Secrets that it names.
Value WithOptionalSources(const Value& pod);

}  // namespace kstage::results
