#pragma once

#include <memory>

#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Keeps each node's NoSchedule taints in step with its conditions, and with a cordon.
class NodeTaints {
 public:
  explicit NodeTaints(Runtime& runtime);

 private:
  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  std::shared_ptr<Collection> nodes_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
