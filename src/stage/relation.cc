#include "stage/relation.h"

#include <algorithm>
#include <utility>

#include "kube/pod.h"
#include "stage/evaluation.h"

namespace kstage::stage {
namespace {

// The full keys of the choice that has the lowest cost for link number `link`, and that cost.
std::pair<std::vector<Value>, size_t> Cheapest(const Value& prefix, size_t link,
                                               const KeyChoices& keys, const auto& cost_of) {
  std::pair<std::vector<Value>, size_t> best;
  for (const std::vector<Value>& choice : keys.choices) {
    std::vector<Value> full;
    size_t cost = 0;
    for (const Value& key : choice)
      cost += cost_of(full.emplace_back(Value::Array({prefix, link, key})));
    if (best.first.empty() || cost < best.second) best = {std::move(full), cost};
  }
  return best;
}

}  // namespace

Relation::Relation(const Entry& entry, std::shared_ptr<Collection> candidates, Counter examined,
                   FaultHandler on_fault)
    : entry_(entry),
      candidates_(std::move(candidates)),
      examined_(examined),
      on_fault_(std::move(on_fault)) {}

Result<Value> Relation::Find(Evaluation& evaluation) {
  if (!available()) return Fail("{} is unavailable: {}", entry_.kind.kind, candidates_->problem());
  const JoinPlan& plan = entry_.plan;
  Shortlist list = Lookup(evaluation);
  std::erase_if(list.candidates, [&](const Value& candidate) {
    examined_.Increment();
    CandidateActivation activation(entry_, candidate, &evaluation);
    Conjunction conditions;
    for (size_t i = 0; i < plan.links.size(); ++i) {
      if (!list.proven[i]) conditions.Add({&plan.links[i].clause, 1}, candidate, activation);
    }
    conditions.Add(plan.on_pair, candidate, activation);
    if (conditions.fault()) on_fault_(*conditions.fault(), candidate);
    return !conditions.holds();
  });
  return Value::Array(list.candidates);
}

Relation::Shortlist Relation::Lookup(Evaluation& evaluation) {
  const Value& target = evaluation.target();
  if (!index_) {
    target_namespaced_ = !ObjectView(target).ns().empty();
    index_ = std::make_unique<Index>(
        candidates_, Index::Definition{.keys = std::bind_front(&Relation::FileUnder, this)});
  }
  Conjunction conditions;
  conditions.Add(entry_.plan.on_target, target, evaluation);
  const auto keys = LinkKeys(/*of_candidate=*/false, evaluation, conditions);
  if (conditions.fault()) on_fault_(*conditions.fault(), target);
  if (!keys) return {};

  const Value prefix = Prefix(TargetScope(target), *keys);
  std::vector<Value> probes{prefix};
  std::optional<std::pair<size_t, size_t>> best;  // A link, and its cost.
  Shortlist list;
  for (size_t i = 0; i < keys->size(); ++i) {
    const bool is_equality = entry_.plan.links[i].form == Link::Form::kEqual;
    list.proven.push_back(is_equality && (*keys)[i].exact);
    if (is_equality) continue;
    auto [choice, cost] =
        Cheapest(prefix, i, (*keys)[i], std::bind_front(&Index::CountObjects, index_.get()));
    if (best && best->second <= cost) continue;
    best = {i, cost};
    probes = std::move(choice);
  }
  if (best) list.proven[best->first] = (*keys)[best->first].exact;

  Index::Bucket merged;
  for (const Value& probe : probes) {
    const Index::Bucket& bucket = index_->Lookup(probe, evaluation.reader());
    if (probes.size() > 1) {
      merged.insert(bucket.begin(), bucket.end());
      continue;
    }
    for (const auto& [name, candidate] : bucket) list.candidates.push_back(candidate);
  }
  for (const auto& [name, candidate] : merged) list.candidates.push_back(candidate);
  return list;
}

std::vector<Value> Relation::FileUnder(const Value& candidate, const Index& index) {
  CandidateActivation activation(entry_, candidate, nullptr);
  Conjunction conditions;
  conditions.Add(entry_.plan.on_candidate, candidate, activation);
  const auto keys = LinkKeys(/*of_candidate=*/true, activation, conditions);
  if (conditions.fault()) on_fault_(*conditions.fault(), candidate);
  if (!keys) return {};

  const Value prefix = Prefix(CandidateScope(candidate), *keys);
  const auto crowd = [&](const Value& key) {
    return index.CountObjects(key) + index.CountReaders(key);
  };
  std::vector<Value> filed;
  for (size_t i = 0; i < keys->size(); ++i) {
    if (entry_.plan.links[i].form == Link::Form::kEqual) continue;
    filed.append_range(Cheapest(prefix, i, (*keys)[i], crowd).first);
  }
  if (filed.empty()) filed.push_back(prefix);
  return filed;
}

std::optional<std::vector<KeyChoices>> Relation::LinkKeys(bool of_candidate,
                                                          cel::Activation& activation,
                                                          Conjunction& conditions) const {
  std::vector<KeyChoices> all;
  for (const Link& link : entry_.plan.links) {
    if (conditions.refuted()) break;
    Result<KeyChoices> keys =
        (of_candidate ? link.of_candidate : link.of_target)
            .Evaluate(activation)
            .and_then(std::bind_front(of_candidate ? CandidateKeys : TargetKeys, link.form));
    conditions.Add(keys.transform([](const KeyChoices& k) {
      return !k.choices.empty() && !k.choices[0].empty();
    }),
                   link.clause.path);
    if (keys) all.push_back(*std::move(keys));
  }
  if (!conditions.holds()) return std::nullopt;
  return all;
}

Value Relation::Prefix(const Value& scope, const std::vector<KeyChoices>& keys) const {
  absl::InlinedVector<Value, 4> parts{scope};
  for (size_t i = 0; i < keys.size(); ++i) {
    if (entry_.plan.links[i].form == Link::Form::kEqual) parts.push_back(keys[i].choices[0][0]);
  }
  return Value::Array(parts);
}

bool Relation::InScope(const Value& target, const Value& candidate) const {
  return TargetScope(target) == CandidateScope(candidate);
}

Value Relation::CandidateScope(const Value& candidate) const {
  switch (entry_.scope) {
    case Entry::Scope::kNamespace:
      return target_namespaced_ ? ObjectKey::Of(candidate).ns : "";
    case Entry::Scope::kPodsOfNode:
      return PodView(candidate).node_name();
    case Entry::Scope::kNodeOfPod:
      return candidate["metadata"]["name"];
    case Entry::Scope::kCluster:
      break;
  }
  return {};
}

Value Relation::TargetScope(const Value& target) const {
  switch (entry_.scope) {
    case Entry::Scope::kNamespace:
      return candidates_->resource()->namespaced ? ObjectKey::Of(target).ns : "";
    case Entry::Scope::kPodsOfNode:
      return target["metadata"]["name"];
    case Entry::Scope::kNodeOfPod:
      return PodView(target).node_name();
    case Entry::Scope::kCluster:
      break;
  }
  return {};
}

}  // namespace kstage::stage
