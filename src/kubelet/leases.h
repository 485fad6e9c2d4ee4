#pragma once

#include <absl/container/flat_hash_set.h>

#include <functional>
#include <memory>

#include "kubelet/options.h"
#include "runtime/controller.h"
#include "runtime/lease.h"

namespace kstage::kubelet {

// Takes and renews the Lease of every selected node that is not down. Its writes go ahead of all
// others.
class Leases {
 public:
  // `on_held` is called with a node whenever its Lease is found to be ours.
  Leases(Runtime& runtime, const Options& options, std::shared_ptr<Collection> nodes,
         std::function<void(const Value& node)> on_held);

  // Whether the Lease is ours and has not expired, so that an instance which is cut off stops.
  bool Holds(const Value& node_name) const;

  // Gives up every Lease, so that a successor need not wait for it to expire.
  void ReleaseAll();

 private:
  Plan Reconcile(const Visit& visit);
  Write Claim(const Value& node, const Value& lease, Time now) const;
  void WakeAll();
  Time RenewalTime(const Value& lease) const;
  void OnNodeChange(const ObjectKey& key, const Value& before, const Value& after);
  void OnLeaseChange(const ObjectKey& key, const Value& before, const Value& after);

  Runtime& runtime_;
  const Options& options_;
  Value identity_;
  std::function<void(const Value&)> on_held_;
  LeaseTimes times_;
  Histogram lateness_;
  absl::flat_hash_set<Value> revived_;  // By name: nodes that were down, until their next renewal.
  Controller controller_;
  Collection::Listener nodes_;
  Collection::Listener leases_;
};

}  // namespace kstage::kubelet
