#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "controllers/stand_ins/pod_terms.h"
#include "controllers/stand_ins/topology.h"
#include "runtime/collection.h"

namespace kstage::stand_ins {

// The labels that any pod's terms read. Pods that differ only in others are alike to all terms.
class Vocabulary {
 public:
  // Returns whether the pod's terms are the first at all, or read a label that none did before.
  bool Learn(PodView pod);

  bool in_use() const { return in_use_; }
  bool reads_namespaces() const { return reads_namespaces_; }
  // The pod's namespace, and those of its labels that are read.
  Value LooksOf(PodView pod) const;
  // Equal for pods that look alike and have the same terms. Null until it is in use.
  Value LikenessOf(PodView pod) const;

 private:
  bool in_use_ = false;
  bool reads_namespaces_ = false;
  absl::flat_hash_set<Value> keys_;
  Value last_learned_;
};

// Counts the pods that terms are about in each zone, node or other domain, and says where a pod may
// go. It holds for as long as the vocabulary and the namespaces' labels stay the same.
class Neighbours {
 public:
  Neighbours(const NodeLedger& ledger, const Vocabulary& vocabulary, const Collection& namespaces);
  ~Neighbours();

  // A pod comes to a node, or with a negative sign leaves it.
  void Book(size_t node, PodView pod, int sign);

  // Where the pod's own terms, and the anti-affinity of the pods in place, let it go as things are.
  // The result is valid until the next call.
  const NodeLedger::Veto& VetoFor(PodView pod);

  // How much it remembers. Nothing is forgotten, so make a new one when this has grown.
  size_t size() const { return subjects_.size() + groups_.size() + rules_.size(); }

 private:
  struct Subject;
  struct Group;
  class Rules;

  Group& GroupOf(PodView pod);
  Subject& SubjectOf(const Value& filter);
  void LinkIfMatching(Subject& subject, Group& group);
  Domains& DomainsOf(const Value& topology_key);
  Domains& DomainsOf(const PodTerms::Spread& term, const PodTerms& terms, PodSpecView spec);
  Census& Matching(Subject& subject, Domains& domains, bool with_terminating);
  Rules& RulesOf(PodView pod);

  const NodeLedger& ledger_;
  const Vocabulary& vocabulary_;
  const Collection& namespaces_;
  absl::flat_hash_map<Value, std::unique_ptr<Subject>> subjects_;
  absl::flat_hash_map<Value, std::unique_ptr<Group>> groups_;
  // By [key, value]. Null has the subjects without a common label, and every group.
  absl::flat_hash_map<Value, std::vector<Subject*>> subjects_by_label_;
  absl::flat_hash_map<Value, std::vector<Group*>> groups_by_label_;
  absl::flat_hash_map<Value, std::unique_ptr<Domains>> domains_;
  absl::flat_hash_map<Value, std::unique_ptr<Rules>> rules_;
  std::deque<Census> censuses_;
};

}  // namespace kstage::stand_ins
