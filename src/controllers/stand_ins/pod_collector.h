#pragma once

#include <absl/container/btree_map.h>

#include <memory>
#include <optional>

#include "runtime/controller.h"
#include "runtime/index.h"

namespace kstage::stand_ins {

// Fails and deletes the pods of a node that was deleted and has not come back.
class PodCollector {
 public:
  // Both collections must be synced.
  PodCollector(Runtime& runtime, std::shared_ptr<Collection> nodes,
               std::shared_ptr<Collection> pods);

  void OnNodeDeleted(const ObjectKey& node);

 private:
  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  std::shared_ptr<Collection> nodes_;
  std::shared_ptr<Collection> pods_;
  // Made when it is first needed.
  std::optional<Index> pods_by_node_;
  absl::btree_map<ObjectKey, Time> due_;
  Controller controller_;
};

}  // namespace kstage::stand_ins
