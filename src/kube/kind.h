#pragma once

#include <string>
#include <string_view>

#include "value/value.h"

namespace kstage {

// "apps" of "apps/v1"; empty for "v1".
std::string_view GroupOf(std::string_view api_version);

// A kind, as manifests name it.
struct KindRef {
  // Of anything that has `apiVersion` and `kind`: an object, or a reference to one.
  static KindRef Of(const Value& typed);

  std::string_view group() const { return GroupOf(api_version); }
  // Whether it is the same kind, in whichever version.
  bool IsSameAs(const KindRef& other) const {
    return kind == other.kind && group() == other.group();
  }
  std::string ToString() const { return api_version + " " + kind; }
  auto operator<=>(const KindRef&) const = default;

  std::string api_version;
  std::string kind;
};

inline const KindRef kConfigMap{"v1", "ConfigMap"};
inline const KindRef kNamespace{"v1", "Namespace"};
inline const KindRef kNode{"v1", "Node"};
inline const KindRef kPersistentVolumeClaim{"v1", "PersistentVolumeClaim"};
inline const KindRef kPod{"v1", "Pod"};
inline const KindRef kService{"v1", "Service"};
inline const KindRef kControllerRevision{"apps/v1", "ControllerRevision"};
inline const KindRef kDaemonSet{"apps/v1", "DaemonSet"};
inline const KindRef kDeployment{"apps/v1", "Deployment"};
inline const KindRef kReplicaSet{"apps/v1", "ReplicaSet"};
inline const KindRef kStatefulSet{"apps/v1", "StatefulSet"};
inline const KindRef kCronJob{"batch/v1", "CronJob"};
inline const KindRef kJob{"batch/v1", "Job"};
inline const KindRef kLease{"coordination.k8s.io/v1", "Lease"};
inline const KindRef kCrd{"apiextensions.k8s.io/v1", "CustomResourceDefinition"};

}  // namespace kstage
