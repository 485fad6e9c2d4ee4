#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <utility>

#include "controllers/stand_ins/pod_facts.h"

namespace kstage::stand_ins {

// The pods of one StatefulSet by ordinal, sorted into what its turn asks about, so that a turn
// need not pass over those that are well.
class Roster {
 public:
  using Ordinals = absl::btree_set<int64_t>;
  struct Revision {
    int64_t pods = 0;
    int64_t staying = 0;
    Ordinals active;
  };

  // The facts must stay in place until they are counted out again.
  void Count(const PodFacts& pod, int sign);

  const absl::btree_map<int64_t, const PodFacts*>& pods() const { return pods_; }
  // Those that are not terminating, and those of them that have ended.
  const Ordinals& staying() const { return staying_; }
  const Ordinals& ended() const { return ended_; }
  // By the value of their revision label, in no order.
  const absl::flat_hash_map<Value, Revision>& revisions() const { return revisions_; }
  int64_t ready() const { return ready_; }

  // The first ordinal from this one on that has no pod.
  int64_t NextMissing(int64_t from) const;
  // Likewise of a pod that is not active, or was not Ready by `ready_by`.
  std::optional<int64_t> NextAiling(int64_t from, Time ready_by) const;
  // How many turned Ready after `time`, and when the first of them did.
  std::pair<int64_t, Time> ReadyAfter(Time time) const;

 private:
  absl::btree_map<int64_t, const PodFacts*> pods_;
  // Those whose successor is missing.
  Ordinals run_ends_;
  Ordinals staying_;
  Ordinals ended_;
  Ordinals ailing_;
  absl::btree_map<Time, Ordinals> by_ready_since_;
  absl::flat_hash_map<Value, Revision> revisions_;
  int64_t ready_ = 0;
};

}  // namespace kstage::stand_ins
