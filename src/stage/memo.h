#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <memory>
#include <utility>
#include <vector>

#include "stage/stage.h"

namespace kstage::stage {

// The recent results of one expression, by the fields of the target that it reads. So it is
// evaluated once for all the Stages that have it, and for all objects that agree in those fields.
// Those of an expression that reads the time last for one instant, in which a simulation may start
// all the pods of a workload.
class Memo {
 public:
  explicit Memo(const Footprint& footprint)
      : fields_(footprint.fields), reads_time_(footprint.reads_time) {}

  // `program` has the footprint that the memo was made for. Errors are not remembered.
  Result<cel::Datum> Evaluate(const cel::Program& program, const Value& target,
                              cel::Activation& activation);

 private:
  // The reading of each field.
  using Key = absl::InlinedVector<std::pair<size_t, Value>, 8>;

  std::vector<Value> fields_;
  bool reads_time_;
  Time instant_ = Time::min();
  absl::flat_hash_map<Key, cel::Datum> results_;
  Value last_target_;
  cel::Datum last_result_;
};

// Gives expressions that mean the same one Memo.
class Memos {
 public:
  // Null for an expression that reads more than its target and the time.
  std::shared_ptr<Memo> For(const KindRef& kind, const Footprint& footprint);
  // Forgets those that nobody holds.
  void Prune();

 private:
  absl::flat_hash_map<Value, std::shared_ptr<Memo>> memos_;
};

}  // namespace kstage::stage
