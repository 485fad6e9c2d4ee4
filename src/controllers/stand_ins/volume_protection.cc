#include "controllers/stand_ins/volume_protection.h"

#include <fmt/format.h>

#include <functional>
#include <string_view>
#include <vector>

#include "kube/pod.h"

namespace kstage::stand_ins {
namespace {

const KindRef kPersistentVolume{"v1", "PersistentVolume"};

class PersistentVolumeView : public ObjectView {
 public:
  using ObjectView::ObjectView;

  bool bound() const { return status()["phase"].str() == "Bound"; }
  ObjectKey claim() const {
    return {spec()["claimRef"]["namespace"].str(), spec()["claimRef"]["name"].str()};
  }
  // May be null.
  const Value& claim_uid() const { return spec()["claimRef"]["uid"]; }
};

// A claim is [namespace, name]. That of an ephemeral volume also has the UID of its pod.
std::vector<Value> ClaimsInUse(const Value& object, const Index& /*index*/) {
  const PodView pod(object);
  if (!pod.bound()) return {};
  const bool shut_down = pod.terminating() && pod.metadata()["deletionGracePeriodSeconds"] == 0;
  std::vector<Value> claims;
  for (const Value& volume : pod.pod_spec().volumes().items()) {
    if (const Value& name = volume["persistentVolumeClaim"]["claimName"]; !name.is_null()) {
      claims.push_back(Value::Array({pod.ns(), name}));
    } else if (volume.has("ephemeral") && !shut_down) {
      claims.push_back(Value::Array(
          {pod.ns(), fmt::format("{}-{}", pod.name(), volume["name"].str()), pod.uid()}));
    }
  }
  return claims;
}

Plan Protect(ObjectView object, std::string_view finalizer, const std::function<bool()>& in_use) {
  if (!object.exists() || object.has_finalizer(finalizer) != object.terminating()) return {};
  if (object.terminating() && in_use()) return {};
  const Value change =
      Value::Object({{object.terminating() ? "remove" : "add", Value::Array({finalizer})}});
  return {.writes = {Write::To(object.object(), Write::Action::kFinalizers, change)}};
}

}  // namespace

VolumeProtection::Users::Users(const std::shared_ptr<Collection>& pods)
    : listed("the protection of claims", {pods}),
      by_claim(pods, {.keys = ClaimsInUse, .projection = Presence}) {}

VolumeProtection::VolumeProtection(Runtime& runtime)
    : runtime_(runtime),
      claims_(runtime.cache().Open(kPersistentVolumeClaim)),
      volumes_(runtime.cache().Open(kPersistentVolume)),
      claims_listed_("the protection of volumes", {claims_}),
      claim_controller_(runtime, "claim protection", Priority::kNormal,
                        std::bind_front(&VolumeProtection::ReconcileClaim, this)),
      volume_controller_(runtime, "volume protection", Priority::kNormal,
                         std::bind_front(&VolumeProtection::ReconcileVolume, this)),
      claim_trigger_(claim_controller_, claims_),
      volume_trigger_(volume_controller_, volumes_) {}

Plan VolumeProtection::ReconcileClaim(const Visit& visit) {
  const ObjectView claim(claims_->Find(visit.key));
  return Protect(claim, "kubernetes.io/pvc-protection",
                 [&] { return IsMounted(claim, visit.reader); });
}

Plan VolumeProtection::ReconcileVolume(const Visit& visit) {
  const Value& volume = volumes_->Find(visit.key);
  return Protect(ObjectView(volume), "kubernetes.io/pv-protection",
                 [&] { return IsClaimed(volume, visit.reader); });
}

bool VolumeProtection::IsMounted(ObjectView claim, Reader& reader) {
  if (!users_) users_.emplace(runtime_.cache().Open(kPod));
  const Value name = Value::Array({claim.ns(), claim.name()});
  return !users_->listed.Met(reader) || users_->by_claim.Has(name, reader) ||
         users_->by_claim.Has(name.Appended(claim.controller().uid()), reader);
}

// Nothing here marks a volume Released when its claim goes, so the claim is looked for.
bool VolumeProtection::IsClaimed(const Value& object, Reader& reader) {
  const PersistentVolumeView volume(object);
  if (!volume.bound()) return false;
  if (!claims_listed_.Met(reader)) return true;
  const ObjectView claim(claims_->Get(volume.claim(), reader));
  return claim.exists() && (volume.claim_uid().is_null() || volume.claim_uid() == claim.uid());
}

}  // namespace kstage::stand_ins
