#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include "controllers/stand_ins/node_ledger.h"

namespace kstage::stand_ins {

// Divides the nodes into domains, such as zones, by the value of one label.
class Domains {
 public:
  static constexpr int kNone = -1;

  // A node that lacks the label is in no domain. With `counts`, only the nodes of which that holds,
  // and the pods on them, are counted.
  Domains(const NodeLedger& ledger, Value key, std::function<bool(NodeShape)> counts = nullptr)
      : ledger_(ledger), key_(std::move(key)), counts_(std::move(counts)) {}

  // Catches up with the ledger, and gives a number that changes whenever a node's domain does.
  uint64_t Refresh();
  int Of(size_t node) const { return node < of_node_.size() ? of_node_[node] : kNone; }
  bool Counts(size_t node) const { return node < counted_.size() && counted_[node]; }
  int64_t size() const { return size_; }

 private:
  const NodeLedger& ledger_;
  Value key_;
  std::function<bool(NodeShape)> counts_;
  std::vector<int> of_node_;
  std::vector<bool> counted_;
  int64_t size_ = 0;
  uint64_t shapes_seen_ = 0;
  uint64_t version_ = 0;
};

// How many pods of some kind are in each domain.
class Census {
 public:
  explicit Census(Domains& domains) : domains_(domains) {}

  void Add(size_t node, int64_t pods);
  // Call it before reading. The number changes with each pod, and with the domains.
  uint64_t Refresh();

  const Domains& domains() const { return domains_; }
  // In the node's domain.
  int64_t Around(size_t node) const;
  bool empty() const { return by_domain_.empty(); }
  // In the domain that has the fewest.
  int64_t least() const;

 private:
  void AddToDomain(size_t node, int64_t pods);

  Domains& domains_;
  uint64_t domains_seen_ = 0;
  uint64_t changes_ = 0;
  // None of these has a zero.
  absl::flat_hash_map<size_t, int64_t> by_node_;
  absl::flat_hash_map<int, int64_t> by_domain_;
  absl::btree_map<int64_t, int64_t> domains_by_count_;
};

}  // namespace kstage::stand_ins
