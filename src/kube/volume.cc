#include "kube/volume.h"

#include <fmt/format.h>

#include <algorithm>

#include "kube/label_selector.h"

namespace kstage {

std::string_view StorageView::storage_class() const {
  const Value& older = annotations()["volume.beta.kubernetes.io/storage-class"];
  return (older.is_null() ? spec()["storageClassName"] : older).str();
}

Quantity ClaimView::size() const {
  return Quantity::FromValue(spec()["resources"]["requests"]["storage"]).value_or(Quantity());
}

Quantity VolumeView::size() const {
  return Quantity::FromValue(capacity()["storage"]).value_or(Quantity());
}

bool VolumeView::Suits(ClaimView wanted) const {
  const auto offers = [&](const Value& mode) {
    return std::ranges::contains(access_modes().items(), mode);
  };
  if (terminating() || size() < wanted.size() || volume_mode() != wanted.volume_mode() ||
      !std::ranges::all_of(wanted.access_modes().items(), offers) ||
      (!wanted.volume_name().empty() && wanted.volume_name() != name())) {
    return false;
  }
  if (!claim().is_null()) {
    return claim()["namespace"].str() == wanted.ns() && claim()["name"].str() == wanted.name() &&
           (claim()["uid"].is_null() || claim()["uid"] == wanted.uid());
  }
  if (storage_class() != wanted.storage_class()) return false;
  if (wanted.selector().is_null()) return true;
  const Result<LabelSelector> selector = LabelSelector::FromValue(wanted.selector());
  return selector && selector->Matches(labels());
}

std::vector<ClaimUse> ClaimsOf(PodView pod) {
  std::vector<ClaimUse> claims;
  for (const Value& volume : pod.pod_spec().volumes().items()) {
    if (const Value* source = volume.Find("persistentVolumeClaim")) {
      claims.push_back({std::string((*source)["claimName"].str())});
    } else if (const Value* ephemeral = volume.Find("ephemeral")) {
      claims.push_back({fmt::format("{}-{}", pod.name(), volume["name"].str()),
                        (*ephemeral)["volumeClaimTemplate"]});
    }
  }
  return claims;
}

}  // namespace kstage
