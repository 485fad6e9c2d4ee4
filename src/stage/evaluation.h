#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/random.h"
#include "runtime/reader.h"
#include "stage/clause.h"
#include "stage/stage.h"

namespace kstage::stage {

class ActiveStage;

// An object at one moment, as it is put to the Stages of its kind.
struct Occasion {
  const Value& target;
  Time now;
  // For `Rand()`. It follows from the object's version, so that matching it twice agrees.
  Random random;
  Reader& reader;
};

// One Stage's view of one target. Sets and variables are computed on first use, and reading a set
// subscribes the occasion's reader. It lasts no longer than one reconcile.
class Evaluation final : public cel::Activation {
 public:
  Evaluation(ActiveStage& stage, const Occasion& occasion);

  ActiveStage& active() const { return *active_; }
  const Stage& stage() const;
  const Value& target() const { return *target_; }
  Reader& reader() const { return *reader_; }

  // All of the selector. An entry whose kind is unavailable counts as an error.
  Conjunction Match();

  // The members of an entry's set, as an array.
  Result<Value> Set(size_t entry);
  // Their number, which the index may know without listing them. With `pivots`, it is only
  // compared with those.
  Result<size_t> Count(size_t entry, std::span<const int64_t> pivots);
  Result<cel::Datum> Variable(size_t index);
  // The expression of one of the Stage's steps.
  Result<cel::Datum> ComputedBy(const Step& step);
  // The target and then each set: all that the Stage can read, as an array. Any change of these
  // then wakes the reader.
  Value Inputs();

  Result<cel::Datum> Get(size_t slot) override;
  Result<size_t> SizeOf(size_t slot, std::optional<int64_t> pivot) override;
  Time Now() override { return now_; }
  double RandomFraction() override { return random_.Fraction(); }

 private:
  void AddClauses(size_t begin, size_t end, Conjunction& all);

  ActiveStage* active_;
  const Value* target_;
  Time now_;
  Random random_;
  Reader* reader_;
  // Each is empty until its first use.
  std::vector<Value> sets_;
  std::vector<cel::Datum> lists_;  // The sets as CEL reads them.
  std::vector<std::optional<Result<cel::Datum>>> variables_;
};

// The variables inside an entry: `self` is a candidate. Without an evaluation there are no others.
class CandidateActivation final : public cel::Activation {
 public:
  CandidateActivation(const Entry& entry, const Value& candidate, Evaluation* evaluation)
      : entry_(entry), candidate_(candidate), evaluation_(evaluation) {}

  Result<cel::Datum> Get(size_t slot) override {
    return slot == kSelfSlot ? cel::Datum::Borrow(candidate_, entry_.type) : evaluation_->Get(slot);
  }
  Result<size_t> SizeOf(size_t slot, std::optional<int64_t> pivot) override {
    return evaluation_->SizeOf(slot, pivot);
  }
  Time Now() override { return evaluation_ != nullptr ? evaluation_->Now() : Time(); }
  double RandomFraction() override { return evaluation_->RandomFraction(); }

 private:
  const Entry& entry_;
  const Value& candidate_;
  Evaluation* evaluation_;
};

}  // namespace kstage::stage
