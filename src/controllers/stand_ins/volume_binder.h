#pragma once

#include <memory>
#include <vector>

#include "controllers/stand_ins/claim_needs.h"
#include "runtime/controller.h"
#include "runtime/inbox.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Binds claims to volumes that were made by hand, and releases those. A volume that was provisioned
// is left to its provisioner. For OnDemand.
class VolumeBinder {
 public:
  static inline const KindRef& kKind = kPersistentVolume;
  static bool Concerns(const Value& volume) { return !VolumeView(volume).provisioned(); }
  static std::vector<KindRef> Needs() { return {kPersistentVolumeClaim, kStorageClass, kNode}; }

  explicit VolumeBinder(Runtime& runtime);

 private:
  Plan ReconcileClaim(const Visit& visit);
  Plan ReconcileVolume(const Visit& visit);

  std::shared_ptr<Collection> claims_;
  std::shared_ptr<Collection> volumes_;
  std::shared_ptr<Collection> classes_;
  std::shared_ptr<Collection> nodes_;
  StaticVolumes static_volumes_;
  Controller claim_controller_;
  Controller volume_controller_;
  Trigger claim_trigger_;
  Trigger volume_trigger_;
};

// Makes the claims of pods' ephemeral volumes. Pods and claims must be synced.
class EphemeralClaims {
 public:
  explicit EphemeralClaims(Runtime& runtime);

 private:
  Plan Reconcile(const Visit& visit);

  std::shared_ptr<Collection> claims_;
  Inbox pods_;
  Controller controller_;
};

}  // namespace kstage::stand_ins
