#include "stage/join_planner.h"

#include <optional>
#include <utility>

#include "lang/cel/syntax.h"
#include "stage/selector_reader.h"

namespace kstage::stage {
namespace {

using Kind = cel::Expr::Kind;

// The forms that a condition has with the candidate on its left, and on its right.
std::optional<std::pair<Link::Form, Link::Form>> FormsOf(const cel::Expr& condition) {
  using enum Link::Form;
  if (condition.operands.size() != 2) return std::nullopt;
  if (condition.kind == Kind::kEqual) return {{kEqual, kEqual}};
  if (condition.kind == Kind::kIn) return {{kCandidateIn, kInCandidate}};
  if (condition.kind != Kind::kCall) return std::nullopt;
  if (condition.name == "owns") return {{kCandidateOwns, kOwnsCandidate}};
  if (condition.name == "selects") return {{kCandidateSelects, kSelectsCandidate}};
  return std::nullopt;
}

class Planner {
 public:
  Planner(const Entry& entry, size_t position, const CelScope& scope)
      : position_(position), scope_(scope), environment_(scope.ForEntry(entry)) {}

  void Add(Clause clause) {
    const auto* jq = std::get_if<JqTest>(&clause.test);
    const bool timeless = jq == nullptr || jq->program.is_pure();
    (timeless ? plan_.on_candidate : plan_.on_pair).push_back(std::move(clause));
  }

  void Add(const Cursor& source) {
    const Result<cel::Expr> expr = cel::Parse(source.value().str());
    if (!expr) return source.ErrorInside("CEL", expr.error());
    for (const cel::Expr* condition : cel::Conjuncts(*expr)) Add(source, *condition);
  }

  JoinPlan Finish(bool narrow_scope) && {
    if (first_unindexed_ && plan_.links.empty() && !narrow_scope) {
      first_unindexed_->first.Warn(
          "no index answers this relation, so every candidate is tested for every target,",
          "tie it to the target with ==, in, owns or selects", first_unindexed_->second);
    }
    return std::move(plan_);
  }

 private:
  void Add(const Cursor& source, const cel::Expr& condition) {
    Result<cel::Program> program = cel::Program::Compile(condition, environment_);
    if (!program) return source.ErrorInside("CEL", program.error());
    if (scope_.EntriesNeeded(*program) > position_) {
      return source.ErrorInside("CEL", {"an entry can read only the entries before it, and "
                                        "variables that need no others",
                                        condition.begin});
    }
    Clause clause{.test = *program,
                  .text = Condensed(source.value().str().substr(condition.begin,
                                                                condition.end - condition.begin)),
                  .path = source.path()};
    if (OfCandidateAlone(*program)) {
      plan_.on_candidate.push_back(std::move(clause));
    } else if (OfTargetAlone(*program)) {
      plan_.on_target.push_back(std::move(clause));
    } else if (std::optional<Link> link = AsLink(condition, clause)) {
      plan_.links.push_back(*std::move(link));
    } else {
      plan_.on_pair.push_back(std::move(clause));
      if (!first_unindexed_) first_unindexed_.emplace(source, condition.begin);
    }
  }

  std::optional<Link> AsLink(const cel::Expr& condition, const Clause& clause) const {
    const auto forms = FormsOf(condition);
    if (!forms) return std::nullopt;
    const Result<cel::Program> left = cel::Program::Compile(condition.operands[0], environment_);
    const Result<cel::Program> right = cel::Program::Compile(condition.operands[1], environment_);
    if (!left || !right) return std::nullopt;
    if (OfCandidateAlone(*left) && OfTargetAlone(*right)) {
      return Link{forms->first, *left, *right, clause};
    }
    if (OfCandidateAlone(*right) && OfTargetAlone(*left)) {
      return Link{forms->second, *right, *left, clause};
    }
    return std::nullopt;
  }

  static bool OfCandidateAlone(const cel::Program& program) {
    return program.is_pure() && program.slots() == std::vector{kSelfSlot};
  }
  bool OfTargetAlone(const cel::Program& program) const {
    return !program.Reads(kSelfSlot) && scope_.IsPure(program);
  }

  size_t position_;
  const CelScope& scope_;
  cel::Environment environment_;
  JoinPlan plan_;
  std::optional<std::pair<Cursor, size_t>> first_unindexed_;
};

}  // namespace

JoinPlan PlanJoin(const Cursor& selector, const Entry& entry, size_t position,
                  const CelScope& scope) {
  Planner planner(entry, position, scope);
  SelectorParts parts = ReadSelector(selector);
  for (Clause& clause : parts.clauses) planner.Add(std::move(clause));
  for (const Cursor& source : parts.cel) planner.Add(source);
  return std::move(planner).Finish(entry.scope == Entry::Scope::kPodsOfNode ||
                                   entry.scope == Entry::Scope::kNodeOfPod);
}

}  // namespace kstage::stage
