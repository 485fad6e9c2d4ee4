#include "stage/evaluation.h"

#include <absl/container/inlined_vector.h>

#include <limits>

#include "stage/active_stage.h"

namespace kstage::stage {

Evaluation::Evaluation(ActiveStage& stage, const Occasion& occasion)
    : active_(&stage),
      target_(&occasion.target),
      now_(occasion.now),
      random_(occasion.random.Fork(stage.salt())),
      reader_(&occasion.reader) {}

const Stage& Evaluation::stage() const { return active_->stage(); }

Conjunction Evaluation::Match() {
  Conjunction all;
  AddClauses(0, stage().local_clauses, all);
  for (size_t i = 0; i < stage().entries.size() && !all.refuted(); ++i) {
    const Entry& entry = stage().entries[i];
    absl::InlinedVector<int64_t, 2> bounds;
    if (entry.min > 0) bounds.push_back(static_cast<int64_t>(entry.min));
    if (entry.max != std::numeric_limits<size_t>::max())
      bounds.push_back(static_cast<int64_t>(entry.max));
    if (bounds.empty() && active_->relation(i).available()) continue;
    const auto is_allowed = [&](size_t count) { return count >= entry.min && count <= entry.max; };
    all.Add(Count(i, bounds).transform(is_allowed), entry.path);
  }
  AddClauses(stage().local_clauses, stage().clauses.size(), all);
  return all;
}

void Evaluation::AddClauses(size_t begin, size_t end, Conjunction& all) {
  for (size_t i = begin; i < end && !all.refuted(); ++i) {
    const Clause& clause = stage().clauses[i];
    if (Memo* memo = active_->memo_of_clause(i)) {
      const auto& program = std::get<cel::Program>(clause.test);
      all.Add(program.AsCondition(memo->Evaluate(program, target(), *this)), clause.path);
    } else {
      all.Add(Passes(clause, target(), *this), clause.path);
    }
  }
}

Result<Value> Evaluation::Set(size_t entry) {
  sets_.resize(stage().entries.size());
  if (sets_[entry].is_null()) {
    KSTAGE_ASSIGN(sets_[entry], active_->relation(entry).Find(*this));
  }
  return sets_[entry];
}

Result<size_t> Evaluation::Count(size_t entry, std::span<const int64_t> pivots) {
  sets_.resize(stage().entries.size());
  if (sets_[entry].is_null()) {
    if (const auto count = active_->relation(entry).Count(*this, pivots)) return *count;
  }
  return Set(entry).transform(&Value::size);
}

Result<cel::Datum> Evaluation::Variable(size_t index) {
  if (!variables_.empty() && variables_[index]) return *variables_[index];
  const stage::Variable& variable = stage().variables[index];
  Memo* memo = active_->memo_of_variable(index);
  Result<cel::Datum> result = memo != nullptr ? memo->Evaluate(variable.program, target(), *this)
                                              : variable.program.Evaluate(*this);
  if (result && memo != nullptr) return result;
  if (!result) result = Fail("in variable \"{}\": {}", variable.name, result.error().message);
  variables_.resize(stage().variables.size());
  variables_[index] = result;
  return result;
}

Result<cel::Datum> Evaluation::ComputedBy(const Step& step) {
  Memo* memo = active_->memo_of_step(&step - stage().steps.data());
  return memo != nullptr ? memo->Evaluate(*step.expression, target(), *this)
                         : step.expression->Evaluate(*this);
}

Value Evaluation::Inputs() {
  std::vector<Value> inputs{target()};
  for (size_t i = 0; i < stage().entries.size(); ++i) {
    inputs.push_back(Set(i).value_or(Value()));
    if (!inputs.back().is_null()) active_->relation(i).FollowClosely(*this);
  }
  return Value::Array(inputs);
}

Result<cel::Datum> Evaluation::Get(size_t slot) {
  if (slot < kFirstSetSlot) return cel::Datum::Borrow(target(), stage().type);
  const size_t entry = slot - kFirstSetSlot;
  const size_t entries = stage().entries.size();
  if (entry >= entries) return Variable(entry - entries);
  lists_.resize(entries);
  if (lists_[entry].is_null()) {
    KSTAGE_ASSIGN(const Value set, Set(entry));
    lists_[entry] = cel::Datum::BorrowAll(set.items(), stage().entries[entry].type);
  }
  return lists_[entry];
}

Result<size_t> Evaluation::SizeOf(size_t slot, std::optional<int64_t> pivot) {
  return Count(slot - kFirstSetSlot, pivot ? std::span(&*pivot, 1) : std::span<int64_t>());
}

}  // namespace kstage::stage
