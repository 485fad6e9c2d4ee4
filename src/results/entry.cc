#include "results/entry.h"

#include <algorithm>
#include <array>

namespace kstage::results {

std::span<const KindRef> RecordedKinds() {
  static const std::array kKinds{kNode,      kPod, kDeployment, kReplicaSet, kStatefulSet,
                                 kDaemonSet, kJob, kCronJob,    kCoreEvent};
  return kKinds;
}

bool IsOfKind(const Value& object, const KindRef& kind) {
  return object["kind"].str() == kind.kind && GroupOf(object["apiVersion"].str()) == kind.group();
}

bool IsRecorded(const Value& object) {
  if (IsOfKind(object, kCoreEvent)) return object["type"].str() == "Warning";
  return std::ranges::any_of(RecordedKinds(),
                             [&](const KindRef& kind) { return IsOfKind(object, kind); });
}

}  // namespace kstage::results
