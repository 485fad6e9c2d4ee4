#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

#include "controllers/stand_ins/residents.h"
#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Does to the pods of a node in trouble what its kubelet may be unable to. They turn unready with
// it, and are deleted once they no longer tolerate a NoExecute taint.
class TaintEviction {
 public:
  TaintEviction(Runtime& runtime, Residents& residents);

 private:
  struct Trouble {
    // By the UIDs of the node's pods.
    absl::flat_hash_map<Value, Time> tolerating_since;
    // A kubelet that lives may find a pod ready again, so this is done once.
    bool marked_unready = false;
  };

  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  Residents& residents_;
  std::shared_ptr<Collection> nodes_;
  absl::flat_hash_map<Value, Trouble> troubles_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
