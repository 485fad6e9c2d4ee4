#pragma once

#include <memory>
#include <string_view>

#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

inline constexpr std::string_view kNotReady = "node.kubernetes.io/not-ready";
inline constexpr std::string_view kUnreachable = "node.kubernetes.io/unreachable";

// A node's taints with or without this one, and null if none is left. A new one is added at `now`.
Value WithTaint(const Value& taints, std::string_view key, std::string_view effect, bool wanted,
                Time now);
bool HasTaint(const Value& taints, std::string_view key, std::string_view effect);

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
