#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <span>
#include <vector>

#include "controllers/stand_ins/pod_facts.h"
#include "controllers/stand_ins/roster.h"

namespace kstage::stand_ins {

// The pods that one workload controls, with running totals, so that a change to one pod does not
// cost a pass over the others.
class Family {
 public:
  struct ByName {
    bool operator()(const PodFacts* a, const PodFacts* b) const {
      return a->name.str() < b->name.str();
    }
  };

  // For Totals, with packed facts.
  void Update(const Value& before, const Value& after);
  bool empty() const { return pods_.empty(); }

  // By name, in no order.
  const absl::node_hash_map<Value, PodFacts>& pods() const { return pods_; }
  std::span<const PodFacts* const> At(const Value& node) const;
  // The nodes that are home to a pod, in no order.
  std::vector<Value> Homes() const;
  // The pods that have ended or are terminating, and that their Job has yet to let go.
  const absl::btree_set<const PodFacts*, ByName>& uncounted() const { return uncounted_; }

  // Empty unless they are a StatefulSet's.
  const Roster& roster() const { return roster_; }

  int64_t terminating() const { return terminating_; }
  // The rest are about active pods alone.
  int64_t active() const { return std::ssize(by_worth_); }
  int64_t ready() const { return ready_; }
  int64_t restarts() const { return restarts_; }
  bool HasOrdinal(int64_t ordinal) const { return ordinals_.contains(ordinal); }
  int64_t CountWithLabels(const Value& labels) const;
  // How many turned Ready after `time`, and when the first of them did.
  std::pair<int64_t, Time> ReadyAfter(Time time) const;
  // The pods to delete in a scale-down by `count`.
  std::vector<const PodFacts*> LeastWorth(int64_t count) const;

 private:
  struct ByWorth {
    bool operator()(const PodFacts* a, const PodFacts* b) const;
  };

  void Add(const PodFacts& facts);
  void Remove(const Value& name);
  void Count(const PodFacts& pod, int sign);

  absl::node_hash_map<Value, PodFacts> pods_;
  absl::flat_hash_map<Value, std::vector<const PodFacts*>> by_home_;
  absl::btree_set<const PodFacts*, ByWorth> by_worth_;
  absl::btree_set<const PodFacts*, ByName> uncounted_;
  absl::flat_hash_map<Value, int64_t> label_sets_;
  absl::flat_hash_map<int64_t, int64_t> ordinals_;
  absl::btree_map<Time, int64_t> ready_since_;
  Roster roster_;
  uint64_t last_serial_ = 0;
  int64_t terminating_ = 0;
  int64_t ready_ = 0;
  int64_t restarts_ = 0;
};

}  // namespace kstage::stand_ins
