#pragma once

#include <string>
#include <vector>

#include "stage/cel_scope.h"
#include "stage/evaluation.h"
#include "value/value.h"

namespace kstage {

// Puts the clauses of one Stage to objects, and records what they saw.
class ClauseExplainer {
 public:
  explicit ClauseExplainer(stage::Evaluation evaluation);

  stage::Evaluation& evaluation() { return evaluation_; }

  // Each gives {text, place, result, values, error} for the clause, or for each operand of its
  // `&&`. `result` is "pass", "fail" or "error".
  std::vector<Value> OnTarget(const stage::Clause& clause);
  std::vector<Value> OnCandidate(const stage::Clause& clause, const stage::Entry& entry,
                                 const Value& candidate);

  // {of, value}, {of, outputs} or {of, error}.
  Value ValueOf(const stage::Computed& computed);

 private:
  // What `self` is: the target, unless there is an entry.
  struct Subject {
    const Value& self;
    const stage::Entry* entry;
  };

  std::vector<Value> Explain(const stage::Clause& clause, const Subject& subject);
  std::vector<Value> ExplainCel(const stage::Clause& clause, const Subject& subject);

  stage::Evaluation evaluation_;
  stage::CelScope scope_;
};

// `value` with each whole Kubernetes object in it, or in its list, replaced by "Pod default/web".
Value WithObjectsNamed(const Value& value);

// "file:line:column" of a field of a Stage.
std::string PlaceOf(const stage::Stage& stage, const FieldPath& path,
                    std::optional<size_t> offset = std::nullopt);

// One of the results above as a phrase: `self.status.phase is "Pending"`.
std::string ValueText(const Value& value);

}  // namespace kstage
