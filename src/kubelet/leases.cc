#include "kubelet/leases.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "kubelet/outage.h"
#include "runtime/lease.h"

namespace kstage::kubelet {
namespace {

// Others that an instance holds in the namespace are for elections and for blocks of addresses.
bool IsOfNode(const Value& lease) { return !ObjectView(lease).owners().empty(); }

bool NeedsLease(const Options& options, const Value& node) {
  return options.Selects(node) && !IsDown(node);
}

}  // namespace

Leases::Leases(Runtime& runtime, const Options& options, std::shared_ptr<Collection> nodes,
               std::function<void(const Value&)> on_held)
    : runtime_(runtime),
      options_(options),
      identity_(options.identity),
      on_held_(std::move(on_held)),
      times_(runtime.executor()),
      lateness_(runtime.metrics().AddSeconds(
          "kstage_lease_lateness_seconds", "How long after it was due a Lease's renewal landed.")),
      controller_(runtime, "node leases", Priority::kUrgent,
                  std::bind_front(&Leases::Reconcile, this)),
      nodes_(std::move(nodes), {.on_change = std::bind_front(&Leases::OnNodeChange, this)}),
      leases_(runtime.cache().Open(
                  kLease, {.ns = std::string(kNodeLeaseNamespace), .subset = options.OwnNode()}),
              {.on_change = std::bind_front(&Leases::OnLeaseChange, this),
               .on_state = [this] { WakeAll(); }}) {}

bool Leases::Holds(const Value& node_name) const {
  const Value& lease = leases_->Find({kNodeLeaseNamespace, node_name.str()});
  return LeaseView(lease).holder() == identity_ && times_.Expiry(lease) > runtime_.executor().Now();
}

void Leases::WakeAll() {
  if (leases_->state() == Collection::State::kUnavailable) {
    Log(LogLevel::kError, "no node is managed until their Leases can be read: {}",
        leases_->problem());
  }
  for (const ObjectKey& key : nodes_->Keys()) controller_.Wake(key);
}

// Each node has a period of its own, so that renewals drift apart.
Time Leases::RenewalTime(const Value& lease) const {
  const Duration period = Duration(options_.lease_duration) / 4;
  Random random = runtime_.random().Fork(ObjectView(lease).name());
  return SaturatingAdd(times_.Renewed(lease), random.Between(period, period + period / 25));
}

void Leases::OnNodeChange(const ObjectKey& key, const Value& before, const Value& after) {
  if (NeedsLease(options_, before) == NeedsLease(options_, after)) return;
  controller_.Wake(key);
  if (IsDown(before)) {
    revived_.insert(key.name);
  } else {
    revived_.erase(key.name);
  }
}

void Leases::OnLeaseChange(const ObjectKey& key, const Value& before, const Value& after) {
  const LeaseView old(before);
  const LeaseView lease(after);
  if (old.holder() == identity_ && lease.holder() == identity_ && IsOfNode(after) &&
      old.renewed() != lease.renewed()) {
    // The first renewal after an outage is not late.
    if (revived_.erase(key.name) == 0)
      lateness_.Observe(std::max<Duration>(0s, runtime_.executor().Now() - RenewalTime(before)));
  }
  times_.Observe(key, before, after);
}

Plan Leases::Reconcile(const Visit& visit) {
  const Value& node = nodes_->Find(visit.key);
  if (!leases_->synced() || !NeedsLease(options_, node)) return {};
  const Value& lease = leases_->Get({kNodeLeaseNamespace, visit.key.name.str()}, visit.reader);
  const Time now = runtime_.executor().Now();
  if (Holds(visit.key.name)) on_held_(node);
  const bool ours = LeaseView(lease).holder() == identity_;
  const Time expiry = times_.Expiry(lease);
  const Time due = ours ? std::min(RenewalTime(lease), expiry) : expiry;
  if (due > now) return {.revisit = due};
  return {.writes = {Claim(node, lease, now)}};
}

Write Leases::Claim(const Value& node, const Value& lease, Time now) const {
  const ObjectView owner(node);
  Write write = ClaimLease({kNodeLeaseNamespace, owner.name()}, lease, identity_,
                           options_.lease_duration, now);
  const auto owns = [&](const Value& reference) {
    return OwnerView(reference).uid() == owner.uid();
  };
  if (std::ranges::none_of(ObjectView(lease).owners(), owns)) {
    const Value reference = OwnerReference(node, Ownership::kOwner);
    write.body = write.body.WithPath({"metadata", "ownerReferences"}, Value::Array({reference}));
  }
  return write;
}

void Leases::ReleaseAll() {
  for (const ObjectKey& key : leases_->Keys()) {
    const Value& lease = leases_->Find(key);
    if (!IsOfNode(lease) || LeaseView(lease).holder() != identity_) continue;
    runtime_.writer().Execute({ReleaseLease(lease)}, Priority::kUrgent, [](auto&&) {});
  }
}

}  // namespace kstage::kubelet
