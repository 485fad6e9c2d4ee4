#include "stage/field_demands.h"

#include <algorithm>

#include "lang/jq/filter.h"

namespace kstage::stage {
namespace {

using Kind = cel::Expr::Kind;
using Words = std::vector<std::string>;
using enum JqTest::Operator;

// Not the empty string, which CEL also reads from a field that is unset.
bool IsWord(const cel::Expr& expr) {
  return expr.kind == Kind::kLiteral && expr.literal.is_string() && !expr.literal.str().empty();
}

std::optional<Words> FieldOfSelf(const cel::Expr& expr) {
  if (expr.kind == Kind::kIdentifier && expr.name == "self") return Words();
  const bool indexes = expr.kind == Kind::kIndex && IsWord(expr.operands[1]);
  if (expr.optional || (!indexes && expr.kind != Kind::kSelect)) return std::nullopt;
  std::optional<Words> field = FieldOfSelf(expr.operands[0]);
  if (field) field->emplace_back(indexes ? expr.operands[1].literal.str() : expr.name);
  return field;
}

std::optional<FieldDemand> Demand(const cel::Expr& subject, JqTest::Operator op,
                                  std::span<const cel::Expr> values) {
  const std::optional<Words> field = FieldOfSelf(subject);
  if (!field || !std::ranges::all_of(values, IsWord)) return std::nullopt;
  FieldDemand demand{.field = *field, .op = op};
  for (const cel::Expr& value : values) demand.values.emplace_back(value.literal.str());
  return demand;
}

bool Excludes(const FieldDemand& a, const FieldDemand& b) {
  if (b.op != kIn && b.op != kExists) return false;
  if (a.op == kDoesNotExist) return std::ranges::mismatch(a.field, b.field).in1 == a.field.end();
  if (a.field != b.field || b.op != kIn || a.op == kExists) return false;
  return std::ranges::all_of(b.values, [&](const std::string& value) {
    return std::ranges::contains(a.values, value) == (a.op == kNotIn);
  });
}

}  // namespace

std::optional<FieldDemand> DemandOf(const MetadataTest& test) {
  return FieldDemand{.field = {"metadata", std::string(test.map), std::string(test.key.str())},
                     .op = kIn,
                     .values = {std::string(test.value.str())}};
}

std::optional<FieldDemand> DemandOf(const JqTest& test) {
  const std::optional<jq::Filter> filter = jq::ParseFilter(test.program.source());
  if (!filter || filter->kind != jq::Filter::Kind::kPath) return std::nullopt;
  FieldDemand demand{.op = test.op};
  for (const jq::Filter::Step& step : filter->steps) {
    if (!step.key.is_string()) return std::nullopt;
    demand.field.emplace_back(step.key.str());
  }
  for (const Value& value : test.values.items()) demand.values.emplace_back(value.str());
  return demand;
}

std::optional<FieldDemand> DemandOf(const cel::Expr& condition) {
  const std::span<const cel::Expr> operands = condition.operands;
  if (condition.kind == Kind::kEqual || condition.kind == Kind::kNotEqual) {
    const size_t value = IsWord(operands[0]) ? 0 : 1;
    return Demand(operands[1 - value], condition.kind == Kind::kEqual ? kIn : kNotIn,
                  operands.subspan(value, 1));
  }
  if (condition.kind == Kind::kIn && operands[1].kind == Kind::kList) {
    return Demand(operands[0], kIn, operands[1].operands);
  }
  if (condition.kind == Kind::kCall && condition.name == "has" && operands.size() == 1) {
    return Demand(operands[0], kExists, {});
  }
  return std::nullopt;
}

bool Contradict(const FieldDemand& a, const FieldDemand& b) {
  return Excludes(a, b) || Excludes(b, a);
}

}  // namespace kstage::stage
