#pragma once

#include <absl/container/btree_map.h>

#include <functional>
#include <memory>
#include <optional>

#include "runtime/controller.h"
#include "runtime/index.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Fails and deletes the pods of a node that was deleted and has not come back.
class PodCollector {
 public:
  // It follows pods only from the first loss of a node. `on_loss` hears of each.
  PodCollector(Runtime& runtime, std::function<void()> on_loss);

 private:
  struct Residents {
    explicit Residents(const std::shared_ptr<Collection>& pods);

    std::shared_ptr<Collection> pods;
    Prerequisites listed;
    Index by_node;
  };

  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  std::function<void()> on_loss_;
  std::shared_ptr<Collection> nodes_;
  std::optional<Residents> residents_;
  absl::btree_map<ObjectKey, Time> due_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
