#include "controllers/stand_ins/claim_needs.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>

namespace kstage::stand_ins {
namespace {

Value Expression(const Value& key, std::string_view op, const Value& values = {}) {
  return Value::Object({{"key", key}, {"operator", op}, {"values", values}});
}

Value TermOf(const Value& expressions) { return Value().With("matchExpressions", expressions); }
Value SelectorOfTerms(const Value& terms) { return Value().With("nodeSelectorTerms", terms); }

// Older volumes name their zones in labels. A node that has no such label at all is in every zone.
Value SelectorOfZoneLabels(VolumeView volume) {
  Value within;
  Value unlabelled;
  for (const char* part : {"zone", "region"}) {
    const std::string key = fmt::format("topology.kubernetes.io/{}", part);
    const std::string older = fmt::format("failure-domain.beta.kubernetes.io/{}", part);
    for (const std::string& label : {key, older}) {
      unlabelled = unlabelled.Appended(Expression(label, "DoesNotExist"));
      if (volume.label(label).empty()) continue;
      Value zones;
      for (const std::string_view zone : absl::StrSplit(volume.label(label), "__"))
        zones = zones.Appended(zone);
      within = within.Appended(Expression(key, "In", zones));
    }
  }
  if (within.is_null()) return {};
  return SelectorOfTerms(Value::Array({TermOf(within), TermOf(unlabelled)}));
}

// Null for every node.
Value SelectorOfTopologies(StorageClassView storage_class) {
  Value terms;
  for (const Value& topology : storage_class.allowed_topologies().items()) {
    Value expressions;
    for (const Value& label : topology["matchLabelExpressions"].items())
      expressions = expressions.Appended(Expression(label["key"], "In", label["values"]));
    terms = terms.Appended(TermOf(expressions));
  }
  return terms.is_null() ? Value() : SelectorOfTerms(terms);
}

void AddLimit(ClaimNeeds& needs, std::string_view reason, const Value& selectors) {
  if (std::ranges::contains(selectors.items(), Value())) return;
  needs.limits = needs.limits.Appended(Value::Array({reason, selectors}));
}

std::vector<Value> StaticVolumeKeys(const Value& object, const Index& /*index*/) {
  const VolumeView volume(object);
  if (volume.provisioned()) return {};
  if (volume.claim().is_null()) return {volume.storage_class()};
  return {Value::Array({volume.claim()["namespace"], volume.claim()["name"]})};
}

}  // namespace

VolumeLimits::VolumeLimits(const Value& limits) {
  for (const Value& limit : limits.items()) {
    limits_.push_back({limit.at(0)});
    for (const Value& selector : limit.at(1).items())
      limits_.back().selectors.emplace_back(selector);
  }
}

std::string_view VolumeLimits::Against(NodeShape shape) const {
  for (const Limit& limit : limits_) {
    const auto selects = [&](const NodeSelector& selector) { return selector.Selects(shape); };
    if (std::ranges::none_of(limit.selectors, selects)) return limit.reason.str();
  }
  return "";
}

StaticVolumes::StaticVolumes(std::shared_ptr<Collection> volumes)
    : index_(std::move(volumes), {.keys = StaticVolumeKeys}) {}

std::vector<Value> StaticVolumes::For(ClaimView claim, Reader& reader) {
  std::vector<Value> found;
  for (const Value& key :
       {Value::Array({claim.ns(), claim.name()}), Value(claim.storage_class())}) {
    for (const auto& [name, volume] : index_.Lookup(key, reader)) {
      if (VolumeView(volume).Suits(claim)) found.push_back(volume);
    }
    if (!found.empty()) break;
  }
  std::ranges::stable_sort(found, {}, [](const Value& volume) {
    return std::pair(VolumeView(volume).access_modes().size(), VolumeView(volume).size());
  });
  return found;
}

Storage::Storage(Runtime& runtime)
    : claims_(runtime.cache().Open(kPersistentVolumeClaim)),
      volumes_(runtime.cache().Open(kPersistentVolume)),
      classes_(runtime.cache().Open(kStorageClass)),
      static_volumes_(volumes_) {}

ClaimNeeds Storage::NeedsOf(PodView pod, Reader& reader) {
  ClaimNeeds needs;
  for (const ClaimUse& use : ClaimsOf(pod)) {
    const ClaimView claim(claims_->Get({pod.ns(), use.name}, reader));
    const std::string named = fmt::format("persistentvolumeclaim \"{}\"", use.name);
    if (!claim.exists()) {
      return {use.claim_template.is_null()
                  ? named + " not found"
                  : "waiting for ephemeral volume controller to create the " + named};
    }
    if (claim.terminating()) return {named + " is being deleted"};
    if (claim.bound()) {
      AddBound(claim, reader, needs);
    } else {
      AddUnbound(claim, reader, needs);
    }
  }
  return needs.obstacle.is_null() ? needs : ClaimNeeds{needs.obstacle};
}

void Storage::AddBound(ClaimView claim, Reader& reader, ClaimNeeds& needs) {
  const VolumeView volume(volumes_->Get({"", claim.volume_name()}, reader));
  if (!volume.exists()) {
    needs.obstacle = fmt::format("persistentvolume \"{}\" not found", claim.volume_name());
    return;
  }
  AddLimit(needs, "node(s) didn't match PersistentVolume's node affinity",
           Value::Array({volume.node_affinity()}));
  AddLimit(needs, "node(s) had no available volume zone",
           Value::Array({SelectorOfZoneLabels(volume)}));
}

void Storage::AddUnbound(ClaimView claim, Reader& reader, ClaimNeeds& needs) {
  const StorageClassView storage_class(classes_->Get({"", claim.storage_class()}, reader));
  if (!storage_class.waits_for_pod() || !claim.volume_name().empty()) {
    needs.obstacle = "pod has unbound immediate PersistentVolumeClaims";
    return;
  }
  needs.waiting.push_back(claim.object());
  std::vector<Value> places;
  if (!claim.selected_node().is_null()) {
    const Value pinned = PinnedTo({}, claim.selected_node());
    places.push_back(PodSpecView(pinned).required_node_affinity());
  } else {
    if (storage_class.provisions()) places.push_back(SelectorOfTopologies(storage_class));
    for (const Value& volume : static_volumes_.For(claim, reader))
      places.push_back(VolumeView(volume).node_affinity());
  }
  AddLimit(needs, "node(s) didn't find available persistent volumes to bind", Value::Array(places));
}

}  // namespace kstage::stand_ins
