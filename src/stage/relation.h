#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/metrics.h"
#include "runtime/index.h"
#include "stage/clause.h"
#include "stage/crowd.h"
#include "stage/link_keys.h"
#include "stage/stage.h"

namespace kstage::stage {

class Evaluation;

// An entry's join plan, carried out on the cache.
//
// A candidate's index key is its scope and the values of all `==` links, extended by each key of
// each other link. A lookup goes through whichever of those links has the fewest candidates.
//
// Any change under a key wakes its readers. Only where there is a crowd, and the entry has a
// projection, do they sleep through changes that cannot matter to the selector.
class Relation {
 public:
  // Hears of an error that keeps a candidate, or all candidates, out of a set.
  using FaultHandler = std::function<void(const Fault&, const Value& object)>;

  Relation(const Entry& entry, std::shared_ptr<Collection> candidates, Counter examined,
           FaultHandler on_fault);

  const Collection& candidates() const { return *candidates_; }
  bool available() const { return candidates_->synced(); }

  // The set for the evaluation's target, as an array in order of namespace and name.
  Result<Value> Find(Evaluation& evaluation);
  // The size of that set, if the index alone can tell it. With `pivots`, the size is only
  // compared with those.
  std::optional<size_t> Count(Evaluation& evaluation, std::span<const int64_t> pivots);
  // Subscribes the evaluation's reader to every change of the set.
  void FollowClosely(Evaluation& evaluation);

  // What the index gives for the target, before the conditions on the pair. Requires available().
  struct Shortlist {
    std::vector<Value> candidates;
    // For each link, whether being listed proves it.
    std::vector<bool> proven;
  };
  Shortlist Lookup(Evaluation& evaluation);
  // Whether the scope alone admits the pair.
  bool InScope(const Value& target, const Value& candidate) const;

 private:
  // The keys under which a target's candidates are filed, and what Shortlist says is proven.
  struct Probes {
    std::vector<Value> keys;
    std::vector<bool> proven;
  };

  Probes ProbesFor(Evaluation& evaluation);
  const Index::Bucket& Read(const Value& key, Reader& reader);
  Crowd& CrowdAt(const Value& key);
  Value CandidateScope(const Value& candidate) const;
  Value TargetScope(const Value& target) const;
  std::vector<Value> FileUnder(const Value& candidate, const Index& index);
  // The keys of one side for each link; nothing if one of them cannot hold.
  std::optional<std::vector<KeyChoices>> LinkKeys(bool of_candidate, cel::Activation& activation,
                                                  Conjunction& conditions) const;
  Value Prefix(const Value& scope, const std::vector<KeyChoices>& keys) const;

  const Entry& entry_;
  std::shared_ptr<Collection> candidates_;
  Counter examined_;
  FaultHandler on_fault_;
  bool target_namespaced_ = false;
  // Built for the first target, so that a Stage which no object reaches costs nothing.
  std::unique_ptr<Index> index_;
  absl::flat_hash_map<Value, std::unique_ptr<Crowd>> crowds_;
  size_t prune_crowds_at_ = 0;
};

}  // namespace kstage::stage
