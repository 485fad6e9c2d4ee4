#include "explain/entry_explanation.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <tuple>

#include "kube/pod.h"
#include "stage/active_stage.h"

namespace kstage {
namespace {

using Scope = stage::Entry::Scope;

constexpr size_t kMostMembers = 10;
constexpr size_t kMostNearMisses = 3;

std::string ScopeText(const stage::Entry& entry, const Value& target,
                      const Collection& candidates) {
  const ObjectView view(target);
  switch (entry.scope) {
    case Scope::kPodsOfNode:
      return fmt::format("node \"{}\"", view.name());
    case Scope::kNodeOfPod:
      return fmt::format("node \"{}\"", PodSpecView(view.spec()).node_name().str());
    case Scope::kNamespace:
      if (view.ns().empty() || !candidates.resource() || !candidates.resource()->namespaced) break;
      return fmt::format("namespace \"{}\"", view.ns());
    case Scope::kCluster:
      break;
  }
  return "the cluster";
}

Value IndexOf(const stage::Entry& entry) {
  std::vector<Value> keys;
  std::vector<Value> filters;
  keys.reserve(entry.plan.on_candidate.size() + entry.plan.links.size());
  filters.reserve(entry.plan.on_pair.size());
  for (const stage::Clause& clause : entry.plan.on_candidate) keys.emplace_back(clause.text);
  for (const stage::Link& link : entry.plan.links) keys.emplace_back(link.clause.text);
  for (const stage::Clause& clause : entry.plan.on_pair) filters.emplace_back(clause.text);
  const bool by_node = entry.scope == Scope::kPodsOfNode || entry.scope == Scope::kNodeOfPod;
  return Value::Object({{"answers", Value::Array(keys)},
                        {"filters", Value::Array(filters)},
                        {"scans", !filters.empty() && entry.plan.links.empty() && !by_node}});
}

struct NearMiss {
  Value candidate;
  bool in_scope;
  std::vector<const stage::Clause*> failed;
  // Whether it is in scope and passes every link.
  bool related;

  size_t distance() const { return failed.size() + (in_scope ? 0 : 1); }
};

NearMiss Measure(const Value& candidate, const stage::Entry& entry, const stage::Relation& relation,
                 stage::Evaluation& evaluation) {
  NearMiss miss{candidate, relation.InScope(evaluation.target(), candidate)};
  stage::CandidateActivation activation(entry, candidate, &evaluation);
  const auto test = [&](const stage::Clause& clause) {
    if (!Passes(clause, candidate, activation).value_or(false)) miss.failed.push_back(&clause);
  };
  for (const stage::Link& link : entry.plan.links) test(link.clause);
  miss.related = miss.distance() == 0;
  std::ranges::for_each(entry.plan.on_candidate, test);
  std::ranges::for_each(entry.plan.on_pair, test);
  return miss;
}

// The target's own relatives come first, as a crowd of strangers that each fail just the link would
// hide them. Strangers follow only if none is nearer.
std::vector<NearMiss> NearMisses(const stage::Entry& entry, const stage::Relation& relation,
                                 const Value& set, stage::Evaluation& evaluation) {
  const absl::flat_hash_set<Value> members(set.items().begin(), set.items().end());
  std::vector<NearMiss> misses;
  size_t nearest = SIZE_MAX;
  for (const ObjectKey& key : relation.candidates().Keys()) {
    const Value& candidate = relation.candidates().Find(key);
    if (members.contains(candidate)) continue;
    NearMiss miss = Measure(candidate, entry, relation, evaluation);
    if (miss.distance() == 0) continue;  // A condition on the target has emptied the set.
    nearest = std::min(nearest, miss.distance());
    if (miss.related || miss.distance() == nearest) misses.push_back(std::move(miss));
  }
  std::erase_if(misses, [&](const NearMiss& m) { return !m.related && m.distance() > nearest; });
  std::ranges::stable_sort(misses, {}, [](const NearMiss& miss) {
    return std::tuple(!miss.related, miss.distance(), miss.failed.size());
  });
  if (misses.size() > kMostNearMisses) misses.erase(misses.begin() + kMostNearMisses, misses.end());
  return misses;
}

Value ExplainMiss(const NearMiss& miss, const stage::Entry& entry, ClauseExplainer& explainer) {
  std::vector<Value> clauses;
  for (const stage::Clause* clause : miss.failed) {
    clauses.append_range(explainer.OnCandidate(*clause, entry, miss.candidate));
  }
  return Value::Object({{"object", ObjectView(miss.candidate).Describe()},
                        {"inScope", miss.in_scope},
                        {"clauses", Value::Array(clauses)}});
}

}  // namespace

Value ExplainEntry(ClauseExplainer& explainer, size_t position) {
  stage::Evaluation& evaluation = explainer.evaluation();
  const stage::Entry& entry = evaluation.stage().entries[position];
  stage::Relation& relation = evaluation.active().relation(position);
  std::vector<Value::Member> result{
      {"apiVersion", entry.kind.api_version},
      {"kind", entry.kind.kind},
      {"place", PlaceOf(evaluation.stage(), entry.path)},
      {"scope", ScopeText(entry, evaluation.target(), relation.candidates())},
      {"min", entry.min}};
  if (!entry.name.empty()) result.emplace_back("name", entry.name);
  if (entry.max != stage::Entry().max) result.emplace_back("max", entry.max);
  const Result<Value> set = evaluation.Set(position);
  if (!set) return Value::Object(result).With("result", "error").With("error", set.error().message);

  std::vector<Value> clauses;
  for (const stage::Clause& clause : entry.plan.on_target) {
    clauses.append_range(explainer.OnCandidate(clause, entry, Value::Null()));
  }
  std::vector<Value> misses;
  for (const NearMiss& miss : NearMisses(entry, relation, *set, evaluation)) {
    misses.push_back(ExplainMiss(miss, entry, explainer));
  }
  const auto listed = set->items().first(std::min(set->size(), kMostMembers));
  result.insert(
      result.end(),
      {{"result", set->size() >= entry.min && set->size() <= entry.max ? "pass" : "fail"},
       {"count", set->size()},
       {"objects", relation.candidates().size()},
       {"index", IndexOf(entry).With("returned", relation.Lookup(evaluation).candidates.size())},
       {"clauses", Value::Array(clauses)},
       {"matched", WithObjectsNamed(Value::Array(listed))},
       {"nearMisses", Value::Array(misses)}});
  return Value::Object(result);
}

}  // namespace kstage
