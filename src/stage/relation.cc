#include "stage/relation.h"

#include <algorithm>
#include <utility>

#include "kube/pod.h"
#include "stage/evaluation.h"

namespace kstage::stage {
namespace {

// Up to so many candidates, which is more than the pods of a usual node, are no crowd.
constexpr size_t kFew = 128;
// A size is followed change by change once it is so near to one that matters.
constexpr int64_t kNear = 64;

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

std::optional<size_t> Relation::Count(Evaluation& evaluation, std::span<const int64_t> pivots) {
  const auto is_equality = [](const Link& link) { return link.form == Link::Form::kEqual; };
  const JoinPlan& plan = entry_.plan;
  if (!available() || !plan.on_pair.empty() || !std::ranges::all_of(plan.links, is_equality))
    return std::nullopt;
  const Probes probes = ProbesFor(evaluation);
  if (probes.keys.empty()) return 0;
  if (std::ranges::contains(probes.proven, false)) return std::nullopt;
  const Value& key = probes.keys[0];
  const auto size = static_cast<int64_t>(index_->CountObjects(key));
  const auto is_far = [&](int64_t pivot) { return pivot < size - kNear || pivot > size + kNear; };
  const bool crowded = entry_.projection && std::cmp_greater(size, kFew);
  if (!crowded || pivots.empty() || !std::ranges::all_of(pivots, is_far)) {
    return Read(key, evaluation.reader()).size();
  }
  for (const int64_t pivot : pivots) {
    CrowdAt(key).AwaitSize(pivot < size ? pivot + kNear : pivot - kNear, evaluation.reader());
  }
  return size;
}

void Relation::FollowClosely(Evaluation& evaluation) {
  if (crowds_.empty()) return;
  for (const Value& key : ProbesFor(evaluation).keys) index_->Lookup(key, evaluation.reader());
}

const Index::Bucket& Relation::Read(const Value& key, Reader& reader) {
  if (!entry_.projection || index_->CountObjects(key) <= kFew) return index_->Lookup(key, reader);
  Crowd& crowd = CrowdAt(key);
  crowd.AwaitNews(reader);
  return crowd.members();
}

Crowd& Relation::CrowdAt(const Value& key) {
  if (const auto known = crowds_.find(key); known != crowds_.end()) return *known->second;
  if (crowds_.size() >= prune_crowds_at_) {
    absl::erase_if(crowds_, [](const auto& crowd) { return !crowd.second->has_readers(); });
    prune_crowds_at_ = 2 * crowds_.size() + kFew;
  }
  return *(crowds_[key] = std::make_unique<Crowd>(entry_, *index_, key));
}

Relation::Probes Relation::ProbesFor(Evaluation& evaluation) {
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
  Probes probes{.keys = {prefix}};
  std::optional<std::pair<size_t, size_t>> best;  // A link, and its cost.
  for (size_t i = 0; i < keys->size(); ++i) {
    const bool is_equality = entry_.plan.links[i].form == Link::Form::kEqual;
    probes.proven.push_back(is_equality && (*keys)[i].exact);
    if (is_equality) continue;
    auto [choice, cost] =
        Cheapest(prefix, i, (*keys)[i], std::bind_front(&Index::CountObjects, index_.get()));
    if (best && best->second <= cost) continue;
    best = {i, cost};
    probes.keys = std::move(choice);
  }
  if (best) probes.proven[best->first] = (*keys)[best->first].exact;
  return probes;
}

Relation::Shortlist Relation::Lookup(Evaluation& evaluation) {
  auto [probes, proven] = ProbesFor(evaluation);
  Shortlist list{.proven = std::move(proven)};
  Index::Bucket merged;
  for (const Value& probe : probes) {
    const Index::Bucket& bucket = Read(probe, evaluation.reader());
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
