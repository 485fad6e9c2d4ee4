#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kube/pod.h"
#include "kube/quantity.h"

namespace kstage {

inline const KindRef kPersistentVolume{"v1", "PersistentVolume"};
inline const KindRef kStorageClass{"storage.k8s.io/v1", "StorageClass"};

// By this annotation the scheduler tells a provisioner where a claim's first pod is to run.
inline constexpr std::string_view kSelectedNode = "volume.kubernetes.io/selected-node";
inline constexpr std::string_view kBindCompleted = "pv.kubernetes.io/bind-completed";

// What a claim and a volume have in common.
class StorageView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  // Empty for none.
  std::string_view storage_class() const;
  const Value& access_modes() const { return spec()["accessModes"]; }
  const Value& volume_mode() const { return spec()["volumeMode"]; }
  std::string_view phase() const { return status()["phase"].str(); }
};

class ClaimView : public StorageView {
 public:
  using StorageView::StorageView;

  std::string_view volume_name() const { return spec()["volumeName"].str(); }
  bool bound() const {
    return !volume_name().empty() && (phase() == "Bound" || annotations().has(kBindCompleted));
  }
  const Value& selected_node() const { return annotations()[kSelectedNode]; }
  const Value& selector() const { return spec()["selector"]; }
  Quantity size() const;
};

class VolumeView : public StorageView {
 public:
  using StorageView::StorageView;

  // Null unless it is bound to a claim, or kept for one.
  const Value& claim() const { return spec()["claimRef"]; }
  // A NodeSelector, or null.
  const Value& node_affinity() const { return spec()["nodeAffinity"]["required"]; }
  const Value& capacity() const { return spec()["capacity"]; }
  Quantity size() const;
  // Whether it was made for a claim, rather than by hand.
  bool provisioned() const { return annotations().has("pv.kubernetes.io/provisioned-by"); }

  // Whether the claim may be bound to it, wherever its pod runs.
  bool Suits(ClaimView claim) const;
};

// The class may be null.
class StorageClassView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  bool waits_for_pod() const {
    return object()["volumeBindingMode"].str() == "WaitForFirstConsumer";
  }
  bool provisions() const {
    return exists() && object()["provisioner"].str() != "kubernetes.io/no-provisioner";
  }
  bool is_default() const {
    return annotation("storageclass.kubernetes.io/is-default-class") == "true";
  }
  const Value& allowed_topologies() const { return object()["allowedTopologies"]; }
};

struct ClaimUse {
  std::string name;
  // Of an ephemeral volume, whose claim is made for the pod; otherwise null.
  Value claim_template;
};
std::vector<ClaimUse> ClaimsOf(PodView pod);

}  // namespace kstage
