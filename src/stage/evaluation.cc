#include "stage/evaluation.h"

#include "stage/active_stage.h"

namespace kstage::stage {

Evaluation::Evaluation(ActiveStage& stage, const Occasion& occasion)
    : active_(&stage),
      target_(&occasion.target),
      now_(occasion.now),
      random_(occasion.random.Fork(stage.salt())),
      reader_(&occasion.reader),
      sets_(stage.stage().entries.size()),
      variables_(stage.stage().variables.size()) {}

const Stage& Evaluation::stage() const { return active_->stage(); }

Conjunction Evaluation::Match() {
  const std::span<const Clause> clauses = stage().clauses;
  Conjunction all;
  all.Add(clauses.first(stage().local_clauses), target(), *this);
  for (size_t i = 0; i < sets_.size() && !all.refuted(); ++i) {
    const Entry& entry = stage().entries[i];
    const bool any_size = entry.min == 0 && entry.max == Entry().max;
    if (any_size && active_->relation(i).available()) continue;
    all.Add(Set(i).transform([&](const Value& set) {
      return set.size() >= entry.min && set.size() <= entry.max;
    }),
            entry.path);
  }
  all.Add(clauses.subspan(stage().local_clauses), target(), *this);
  return all;
}

Result<Value> Evaluation::Set(size_t entry) {
  if (sets_[entry].is_null()) {
    KSTAGE_ASSIGN(sets_[entry], active_->relation(entry).Find(*this));
  }
  return sets_[entry];
}

Result<cel::Datum> Evaluation::Variable(size_t index) {
  if (!variables_[index]) {
    const stage::Variable& variable = stage().variables[index];
    variables_[index] = variable.program.Evaluate(*this).transform_error([&](const Error& error) {
      return Error{fmt::format("in variable \"{}\": {}", variable.name, error.message)};
    });
  }
  return *variables_[index];
}

Value Evaluation::Inputs() {
  std::vector<Value> inputs{target()};
  for (size_t i = 0; i < sets_.size(); ++i) inputs.push_back(Set(i).value_or(Value()));
  return Value::Array(inputs);
}

Result<cel::Datum> Evaluation::Get(size_t slot) {
  if (slot < kFirstSetSlot) return cel::Datum::Borrow(target(), stage().type);
  const size_t entry = slot - kFirstSetSlot;
  if (entry >= sets_.size()) return Variable(entry - sets_.size());
  if (lists_.empty()) lists_.resize(sets_.size());
  if (lists_[entry].is_null()) {
    KSTAGE_ASSIGN(const Value set, Set(entry));
    lists_[entry] = cel::Datum::BorrowAll(set.items(), stage().entries[entry].type);
  }
  return lists_[entry];
}

}  // namespace kstage::stage
