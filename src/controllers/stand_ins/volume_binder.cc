#include "controllers/stand_ins/volume_binder.h"

#include <algorithm>
#include <string_view>

#include "controllers/stand_ins/workload.h"

namespace kstage::stand_ins {
namespace {

Write PhasePatch(const Value& object, std::string_view phase) {
  return Write::GuardedPatch(object, Value().WithPath({"status", "phase"}, phase), "status");
}

// The first write settles which claim has the volume.
std::vector<Write> BindingWrites(ClaimView claim, VolumeView volume) {
  const Value reference = Value::Object({{"apiVersion", "v1"},
                                         {"kind", claim.kind()},
                                         {"namespace", claim.ns()},
                                         {"name", claim.name()},
                                         {"uid", claim.uid()}});
  const Value named = Value()
                          .WithPath({"metadata", "annotations", kBindCompleted}, "yes")
                          .WithPath({"spec", "volumeName"}, volume.name());
  const Value status = Value::Object({{"phase", "Bound"},
                                      {"accessModes", volume.access_modes()},
                                      {"capacity", volume.capacity()}});
  return {Write::GuardedPatch(volume.object(), Value().WithPath({"spec", "claimRef"}, reference)),
          Write::To(claim.object(), Write::Action::kPatch, named),
          Write::StatusPatch(claim.object(), Value().With("status", status))};
}

bool BringsEphemeralVolume(const Value& before, const Value& pod) {
  return ObjectView(before).uid() != ObjectView(pod).uid() &&
         std::ranges::any_of(PodView(pod).pod_spec().volumes().items(),
                             [](const Value& volume) { return volume.has("ephemeral"); });
}

const ObjectKey& NewPodsKey() {
  static const ObjectKey kKey("", "new pods");
  return kKey;
}

}  // namespace

VolumeBinder::VolumeBinder(Runtime& runtime)
    : claims_(runtime.cache().Open(kPersistentVolumeClaim)),
      volumes_(runtime.cache().Open(kPersistentVolume)),
      classes_(runtime.cache().Open(kStorageClass)),
      nodes_(runtime.cache().Open(kNode)),
      static_volumes_(volumes_),
      claim_controller_(runtime, "claims", Priority::kNormal,
                        std::bind_front(&VolumeBinder::ReconcileClaim, this)),
      volume_controller_(runtime, "volumes", Priority::kNormal,
                         std::bind_front(&VolumeBinder::ReconcileVolume, this)),
      claim_trigger_(claim_controller_, claims_),
      volume_trigger_(volume_controller_, volumes_) {}

Plan VolumeBinder::ReconcileClaim(const Visit& visit) {
  const ClaimView claim(claims_->Find(visit.key));
  if (!claim.exists() || claim.terminating() || claim.phase() == "Bound") return {};
  const StorageClassView storage_class(classes_->Get({"", claim.storage_class()}, visit.reader));
  const ObjectView node(nodes_->Find({"", claim.selected_node().str()}));
  const bool waits = storage_class.waits_for_pod() && claim.volume_name().empty();
  for (const Value& object : static_volumes_.For(claim, visit.reader)) {
    const VolumeView volume(object);
    if (!waits || !volume.claim().is_null() ||
        (node.exists() && NodeSelector(volume.node_affinity()).Selects(node.labels(), node.name())))
      return {.writes = BindingWrites(claim, volume)};
  }
  if (claim.selected_node().is_null() || storage_class.provisions()) return {};
  // Another claim was first, so the binder must choose again.
  const Value patch = Value().WithPath({"metadata", "annotations", kSelectedNode}, {});
  return {.writes = {Write::GuardedPatch(claim.object(), patch)}};
}

Plan VolumeBinder::ReconcileVolume(const Visit& visit) {
  const VolumeView volume(volumes_->Find(visit.key));
  if (!volume.exists() || volume.provisioned() || volume.phase() == "Failed") return {};
  const Value& reference = volume.claim();
  std::string_view phase = "Available";
  if (reference.has("uid")) {
    const ObjectView claim(
        claims_->Get({reference["namespace"].str(), reference["name"].str()}, visit.reader));
    phase = claim.uid() == reference["uid"] ? "Bound" : "Released";
  }
  if (volume.phase() == phase) return {};
  return {.writes = {PhasePatch(volume.object(), phase)}};
}

EphemeralClaims::EphemeralClaims(Runtime& runtime)
    : claims_(runtime.cache().Open(kPersistentVolumeClaim)),
      pods_(runtime.cache().Open(kPod), BringsEphemeralVolume),
      controller_(runtime, "ephemeral volumes", Priority::kNormal,
                  std::bind_front(&EphemeralClaims::Reconcile, this)) {
  pods_.AddAll();
  controller_.Wake(NewPodsKey());
}

Plan EphemeralClaims::Reconcile(const Visit& visit) {
  if (visit.key == NewPodsKey()) {
    for (const Inbox::Item& pod : pods_.Take(visit.reader)) {
      if (BringsEphemeralVolume({}, pod.after)) controller_.Wake(pod.key);
    }
    return {};
  }
  const PodView pod(pods_->Find(visit.key));
  if (!pod.active()) return {};
  Plan plan;
  for (const auto& [name, claim] : ClaimsOf(pod)) {
    if (claim.is_null() || !claims_->Get({pod.ns(), name}, visit.reader).is_null()) continue;
    const Value metadata = claim["metadata"].With("name", name);
    plan.writes.push_back(Write::Create(
        NewDependent(pod.object(), kPersistentVolumeClaim, metadata).With("spec", claim["spec"])));
  }
  return plan;
}

}  // namespace kstage::stand_ins
