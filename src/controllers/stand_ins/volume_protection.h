#pragma once

#include <memory>
#include <optional>

#include "runtime/controller.h"
#include "runtime/index.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Keeps a finalizer on each claim and each volume until it is deleted and nothing uses it.
class VolumeProtection {
 public:
  // It follows pods only from the first deletion of a claim.
  explicit VolumeProtection(Runtime& runtime);

 private:
  struct Users {
    explicit Users(const std::shared_ptr<Collection>& pods);

    Prerequisites listed;
    Index by_claim;
  };

  Plan ReconcileClaim(const Visit& visit);
  Plan ReconcileVolume(const Visit& visit);
  // Each also holds while that cannot be told.
  bool IsMounted(ObjectView claim, Reader& reader);
  bool IsClaimed(const Value& volume, Reader& reader);

  Runtime& runtime_;
  std::shared_ptr<Collection> claims_;
  std::shared_ptr<Collection> volumes_;
  Prerequisites claims_listed_;
  std::optional<Users> users_;
  Controller claim_controller_;
  Controller volume_controller_;
  Trigger claim_trigger_;
  Trigger volume_trigger_;
};

}  // namespace kstage::stand_ins
