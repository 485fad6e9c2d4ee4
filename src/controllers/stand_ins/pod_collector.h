#pragma once

#include <absl/container/btree_map.h>

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "controllers/stand_ins/residents.h"
#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Marks a pod as failed, unless it has ended, and deletes it without waiting for a kubelet.
void Collect(const Value& pod, std::string_view why, Time now, std::vector<Write>& writes);

// Fails and deletes the pods of a node that was deleted and has not come back.
class PodCollector {
 public:
  // `on_loss` hears of each node that is deleted.
  PodCollector(Runtime& runtime, Residents& residents, std::function<void()> on_loss);

 private:
  Plan Reconcile(const Visit& visit);

  Runtime& runtime_;
  Residents& residents_;
  std::function<void()> on_loss_;
  std::shared_ptr<Collection> nodes_;
  absl::btree_map<ObjectKey, Time> due_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
