#pragma once

#include <cstdint>
#include <optional>

#include "base/result.h"
#include "base/time.h"
#include "cluster/embedded/kind_rules.h"
#include "value/value.h"

namespace kstage::embedded {

KindRules PodRules();

// The defaults that a pod shares with a pod template.
Value DefaultPodSpec(const Value& spec);
Value DefaultContainer(const Value& given);
Value DefaultFieldRef(const Value& source);
// PodRules' defaults are these, and the two that follow, which take and give a spec.
Value DefaultPodWithoutAdmission(const Value& pod);
Value WithDefaultAccount(const Value& spec);
Value WithDefaultTolerations(const Value& spec);
// Of a pod's volume or of a PersistentVolume's spec.
Value DefaultVolumeSource(const Value& volume);

// Gives a new pod the priority of its class, which is null if it has none.
Value WithPriority(const Value& pod, const Value& priority_class);

// How many seconds a pod gets to stop, given what the delete asks for.
int64_t GracePeriodOf(const Value& pod, std::optional<int64_t> requested);

// The pod on the node that a Binding names. An error is a conflict.
Result<Value> Bind(const Value& pod, const Value& binding, Time now);

}  // namespace kstage::embedded
