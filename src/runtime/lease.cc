#include "runtime/lease.h"

namespace kstage {

Time LeaseView::expiry() const {
  if (holder().str().empty()) return {};
  return SaturatingAdd(renewed(), std::chrono::seconds(spec_["leaseDurationSeconds"].integer()));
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
