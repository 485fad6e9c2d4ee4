#include "controllers/stand_ins/topology.h"

#include <absl/container/flat_hash_set.h>

#include "controllers/stand_ins/counts.h"

namespace kstage::stand_ins {

uint64_t Domains::Refresh() {
  if (std::exchange(shapes_seen_, ledger_.shape_changes()) == ledger_.shape_changes())
    return version_;
  absl::flat_hash_map<Value, int> numbers;
  std::vector<int> of_node(ledger_.size(), kNone);
  std::vector<bool> counted(ledger_.size());
  absl::flat_hash_set<int> counted_domains;
  for (size_t node = 0; node < of_node.size(); ++node) {
    const NodeShape shape = ledger_.shape(node);
    const Value* label = shape.labels().FindKey(key_);
    if (label == nullptr) continue;
    of_node[node] = numbers.try_emplace(*label, static_cast<int>(numbers.size())).first->second;
    counted[node] = !counts_ || counts_(shape);
    if (counted[node]) counted_domains.insert(of_node[node]);
  }
  size_ = std::ssize(counted_domains);
  if (of_node != of_node_ || counted != counted_) ++version_;
  of_node_ = std::move(of_node);
  counted_ = std::move(counted);
  return version_;
}

void Census::Add(size_t node, int64_t pods) {
  ++changes_;
  AddToCount(by_node_, node, pods);
  // If the domains have changed, Refresh counts anew.
  AddToDomain(node, pods);
}

void Census::AddToDomain(size_t node, int64_t pods) {
  if (!domains_.Counts(node)) return;
  const int64_t before = Around(node);
  if (before != 0) AddToCount(domains_by_count_, before, -1);
  if (before + pods != 0) AddToCount(domains_by_count_, before + pods, 1);
  AddToCount(by_domain_, domains_.Of(node), pods);
}

uint64_t Census::Refresh() {
  const uint64_t version = domains_.Refresh();
  if (std::exchange(domains_seen_, version) != version) {
    by_domain_.clear();
    domains_by_count_.clear();
    for (const auto& [node, pods] : by_node_) AddToDomain(node, pods);
  }
  return changes_ + version;
}

int64_t Census::Around(size_t node) const {
  const auto found = by_domain_.find(domains_.Of(node));
  return found == by_domain_.end() ? 0 : found->second;
}

int64_t Census::least() const {
  if (empty() || std::ssize(by_domain_) < domains_.size()) return 0;
  return domains_by_count_.begin()->first;
}

}  // namespace kstage::stand_ins
