#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>

#include "kube/node.h"
#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Sets the conditions of a node to Unknown once its kubelet has been silent for too long.
class SilentNodes {
 public:
  // A node is silent while it is annotated as down and, with `by_leases`, if its Lease goes stale.
  SilentNodes(Runtime& runtime, bool by_leases);

 private:
  Plan Reconcile(const Visit& visit);
  // Nothing if it is taken to be alive, whatever the time.
  std::optional<Time> LastHeardOf(NodeView node, Reader& reader);

  Runtime& runtime_;
  std::shared_ptr<Collection> nodes_;
  // May be null.
  std::shared_ptr<Collection> leases_;
  // By name, since when each is known to be down, or to have a Lease.
  absl::flat_hash_map<Value, Time> down_since_;
  absl::flat_hash_map<Value, Time> leased_since_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
