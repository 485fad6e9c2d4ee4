#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>
#include <vector>

#include "controllers/stand_ins/label_index.h"
#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Gives a ClusterRole with an `aggregationRule` the rules of the roles that it selects.
class RoleAggregator {
 public:
  explicit RoleAggregator(Runtime& runtime);

 private:
  Plan Reconcile(const Visit& visit);
  void Gather(const Value& role, Reader& reader, absl::flat_hash_set<ObjectKey>& seen,
              std::vector<Value>& rules);

  std::shared_ptr<Collection> roles_;
  LabelIndex by_label_;
  Prerequisites listed_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
