#include "runtime/lease.h"

#include <algorithm>

namespace kstage {

Time LeaseView::expiry() const {
  if (holder().str().empty()) return {};
  return SaturatingAdd(renewed(), duration());
}

void LeaseTimes::Observe(const ObjectKey& key, const Value& before, const Value& after) {
  if (after.is_null()) {
    renewed_.erase(key.name);
    return;
  }
  const Time written = LeaseView(after).renewed();
  if (!before.is_null() && LeaseView(before).renewed() == written) return;
  renewed_[key.name] = SaturatingAdd(std::min(written, executor_.Now()), -executor_.clock_steps());
}

Time LeaseTimes::Renewed(const Value& lease) const {
  const auto found = renewed_.find(ObjectKey::Of(lease).name);
  if (found == renewed_.end()) return LeaseView(lease).renewed();
  return SaturatingAdd(found->second, executor_.clock_steps());
}

Time LeaseTimes::Expiry(const Value& lease) const {
  const LeaseView view(lease);
  return view.holder().str().empty() ? Time() : SaturatingAdd(Renewed(lease), view.duration());
}

Write ClaimLease(const ObjectKey& key, const Value& lease, const Value& holder,
                 std::chrono::seconds duration, Time now) {
  Value patch = Value::Object(
      {{"spec", Value::Object({{"holderIdentity", holder},
                               {"leaseDurationSeconds", duration.count()},
                               {"renewTime", FormatTime(now, TimePrecision::kMicros)}})}});
  if (lease.is_null()) {
    return {.action = Write::Action::kCreate,
            .kind = kLease,
            .key = key,
            .body = patch.With("apiVersion", kLease.api_version).With("kind", kLease.kind)};
  }
  if (LeaseView(lease).holder() != holder) {
    patch = patch.WithPath({"spec", "leaseTransitions"}, LeaseView(lease).transitions() + 1);
  }
  return Write::GuardedPatch(lease, patch);
}

Write ReleaseLease(const Value& lease) {
  return Write::GuardedPatch(lease, Value().WithPath({"spec", "holderIdentity"}, ""));
}

}  // namespace kstage
