#pragma once

#include "cluster/embedded/editing.h"

// The defaults of pods and their templates that only a served cluster sets.
namespace kstage::embedded {

// Whether a built-in kind is Pod, or has a template for pods.
bool HasPodSpec(std::string_view kind);
// Changes the pod's spec in an object of such a kind.
Value EditPodSpec(const Value& holder, Edit edit);

// Runs before the usual defaults. An image whose name does not parse has no tag, not even "latest".
Value WithPolicyOfOddImages(const Value& holder);
// These run after them: for any kind that has a pod's spec, and for a pod.
Value MoreOfPods(const Value& holder);
Value MoreOfPod(const Value& pod);
// Of a pod's volume, or the spec of a PersistentVolume.
Value WithDriverDefaults(const Value& holder);

}  // namespace kstage::embedded
