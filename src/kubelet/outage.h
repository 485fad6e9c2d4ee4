#pragma once

#include <string_view>

#include "kube/object.h"

namespace kstage::kubelet {

inline constexpr std::string_view kDownAnnotation = "kubelet.kstage.dev/down";

// Whether the node's kubelet is dead: it renews no Lease, and stages neither the node nor its pods.
inline bool IsDown(const Value& node) {
  return ObjectView(node).annotations()[kDownAnnotation].str() == "true";
}

}  // namespace kstage::kubelet
