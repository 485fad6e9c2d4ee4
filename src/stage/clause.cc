#include "stage/clause.h"

#include <algorithm>

#include "value/json.h"

namespace kstage::stage {
namespace {

bool IsAmong(const Value& output, const Value& values) {
  if (output.is_string()) return std::ranges::contains(values.items(), output);
  const bool has_text = output.is_bool() || output.is_number();
  return has_text && std::ranges::contains(values.items(), ToJson(output), &Value::str);
}

Result<bool> Passes(const JqTest& test, const Value& self, Time now) {
  using enum JqTest::Operator;
  jq::Outputs outputs;
  const Result<> run = test.program.Run(self, now, outputs);
  // To take that for "no outputs" would make NotIn and DoesNotExist hold.
  if (!run && jq::IsLimit(run.error())) return std::unexpected(run.error());
  const bool found = std::ranges::any_of(outputs, [&](const Value& output) {
    return test.op == kIn || test.op == kNotIn ? IsAmong(output, test.values) : !output.is_null();
  });
  return found == (test.op == kIn || test.op == kExists);
}

}  // namespace

Result<bool> Passes(const Clause& clause, const Value& self, cel::Activation& activation) {
  if (const auto* test = std::get_if<MetadataTest>(&clause.test)) {
    const Value* value = self["metadata"][test->map].FindKey(test->key);
    return value != nullptr && *value == test->value;
  }
  if (const auto* test = std::get_if<JqTest>(&clause.test)) {
    return Passes(*test, self, activation.Now());
  }
  return std::get<cel::Program>(clause.test).Test(activation);
}

void Conjunction::Add(const Result<bool>& passed, const FieldPath& path) {
  if (refuted_) return;
  if (!passed) {
    if (!fault_) fault_ = {passed.error(), &path};
  } else if (!*passed) {
    refuted_ = true;
    fault_.reset();
  }
}

void Conjunction::Add(std::span<const Clause> clauses, const Value& self,
                      cel::Activation& activation) {
  for (const Clause& clause : clauses) {
    if (refuted_) return;
    Add(Passes(clause, self, activation), clause.path);
  }
}

}  // namespace kstage::stage
