#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "controllers/stand_ins/label_index.h"
#include "controllers/stand_ins/owner_sizes.h"
#include "controllers/stand_ins/pass_pacer.h"
#include "runtime/controller.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Keeps the status of PodDisruptionBudgets, by which the server allows or refuses an eviction.
// For OnDemand.
class DisruptionBudgets {
 public:
  static inline const KindRef kKind{"policy/v1", "PodDisruptionBudget"};
  static bool Concerns(const Value& /*budget*/) { return true; }
  static std::vector<KindRef> Needs() { return {kPod}; }

  explicit DisruptionBudgets(Runtime& runtime);

 private:
  Plan Reconcile(const Visit& visit);
  // The sum of the sizes of the pods' workloads. Nothing if that is not known yet.
  Result<std::optional<int64_t>> CountExpected(std::span<const LabelIndex::Entry* const> pods,
                                               Reader& reader);

  Runtime& runtime_;
  std::shared_ptr<Collection> budgets_;
  LabelIndex pods_;
  OwnerSizes sizes_;
  PassPacer pacer_;
  Controller controller_;
  Trigger trigger_;
};

}  // namespace kstage::stand_ins
