#include "stage/projection.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "stage/evaluation.h"
#include "stage/footprint.h"

namespace kstage::stage {
namespace {

using ExprKind = cel::Expr::Kind;

// Whether `accept` takes each CEL expression inside `field` that has the word.
bool AcceptsAll(const Value& field, std::string_view word,
                const std::function<bool(const cel::Expr&)>& accept) {
  if (const std::string_view source = field["expression"].str(); source.contains(word)) {
    const Result<cel::Expr> expr = cel::Parse(source);
    if (!expr || !accept(*expr)) return false;
  }
  return std::ranges::all_of(field.is_array() ? field.items() : field.values(),
                             [&](const Value& inner) { return AcceptsAll(inner, word, accept); });
}

bool SelectorIsTimeless(const Stage& stage, const CelScope& scope) {
  const auto is_timeless = [&](const Clause& clause) {
    if (const auto* test = std::get_if<JqTest>(&clause.test)) return test->program.is_pure();
    const auto* program = std::get_if<cel::Program>(&clause.test);
    return program == nullptr || scope.IsPure(*program);
  };
  return std::ranges::all_of(stage.clauses, is_timeless) &&
         std::ranges::all_of(stage.entries, [&](const Entry& entry) {
           return std::ranges::all_of(entry.plan.on_pair, is_timeless);
         });
}

// Each method says whether the projection covers all that the expression reads.
class Projector {
 public:
  explicit Projector(const Entry& entry) : entry_(entry) {}

  // For a condition of the entry.
  bool AddReadsOfCandidate(const cel::Expr& expr) {
    if (const std::optional<Value> field = FieldUnder("self", expr)) {
      projection_.fields.push_back(*field);
      return !field->empty();
    }
    std::span<const cel::Expr> operands = expr.operands;
    if (expr.kind == ExprKind::kCall && expr.name == "selects" && operands.size() == 2 &&
        IsIdentifier(operands[1], "self")) {
      projection_.fields.push_back(Value::Array({"metadata", "labels"}));
      operands = operands.first(1);
    }
    return std::ranges::all_of(operands, std::bind_front(&Projector::AddReadsOfCandidate, this));
  }

  bool AddReadsOfSet(const cel::Expr& expr) {
    constexpr std::array<std::string_view, 5> kLoops{"map", "exists", "all", "exists_one",
                                                     "existsOne"};
    const std::span<const cel::Expr> operands = expr.operands;
    if (IsSet(expr)) return false;
    const bool calls = expr.kind == ExprKind::kCall || expr.kind == ExprKind::kMethod;
    if (!calls || operands.empty() || !IsSet(operands[0])) {
      return std::ranges::all_of(operands, std::bind_front(&Projector::AddReadsOfSet, this));
    }
    if (expr.name == "size") return true;
    return expr.kind == ExprKind::kMethod && operands.size() == 3 &&
           std::ranges::contains(kLoops, expr.name) && AddBody(operands[1].name, operands[2]);
  }

  Projection Finish() && { return std::move(projection_); }

 private:
  bool IsSet(const cel::Expr& expr) const {
    return expr.kind == ExprKind::kSelect && expr.name == entry_.name &&
           IsIdentifier(expr.operands[0], "extra");
  }

  bool AddBody(const std::string& member, const cel::Expr& body) {
    Result<cel::Program> program =
        cel::Program::Compile(body, {.variables = {{member, entry_.type}}});
    if (!program || !program->is_pure()) return false;
    projection_.results.push_back(*std::move(program));
    return true;
  }

  const Entry& entry_;
  Projection projection_;
};

}  // namespace

std::optional<Projection> ProjectionOf(const Stage& stage, size_t entry, const CelScope& scope) {
  const Value& spec = stage.document.value()["spec"];
  Projector projector(stage.entries[entry]);
  const bool covered =
      SelectorIsTimeless(stage, scope) &&
      AcceptsAll(spec["selector"]["matchExtraResources"].at(entry), "self",
                 std::bind_front(&Projector::AddReadsOfCandidate, &projector)) &&
      AcceptsAll(spec, "extra", std::bind_front(&Projector::AddReadsOfSet, &projector));
  if (!covered) return std::nullopt;
  return std::move(projector).Finish();
}

Value Project(const Entry& entry, const Value& candidate) {
  std::vector<Value> parts;
  for (const Value& field : entry.projection->fields) {
    auto [end, value] = ReadingOf(field, candidate);
    parts.emplace_back(end);
    parts.push_back(std::move(value));
  }
  CandidateActivation activation(entry, candidate, nullptr);
  for (const cel::Program& program : entry.projection->results) {
    const Result<cel::Datum> result = program.Evaluate(activation);
    parts.push_back(result ? Value::Array({result->ToValue()}) : Value(result.error().message));
  }
  return Value::Array(parts);
}

}  // namespace kstage::stage
