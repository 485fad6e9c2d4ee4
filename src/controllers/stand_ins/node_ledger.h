#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/metrics.h"
#include "controllers/stand_ins/placement.h"

namespace kstage::stand_ins {

// What each node offers and what its pods take, and the choice of a node for a pod.
class NodeLedger {
 public:
  // The search on behalf of all pods that are alike. It remembers the nodes that refused, and asks
  // one again only after that has changed or a pod has left it.
  class Search {
   public:
    explicit Search(PodSpecView pod_spec)
        : constraints_(pod_spec), requests_(RequestsOf(pod_spec)), pin_(PinnedNode(pod_spec)) {}

   private:
    friend class NodeLedger;

    void Close(size_t node, const Value& reasons);
    void Reopen(size_t node);
    // The first node from this one on that has not refused. It may be past the last.
    size_t NextOpen(size_t node) const;

    Constraints constraints_;
    Requests requests_;
    Value pin_;
    absl::flat_hash_map<size_t, Value> refusals_;
    std::vector<uint64_t> refused_bits_;
    std::map<std::string, int64_t, std::less<>> reason_counts_;
    uint64_t openings_seen_ = 0;
  };

  explicit NodeLedger(Metrics& metrics);

  // A null shape removes the node. Its pods stay on its account.
  void SetNode(const Value& name, const Value& shape);
  void Charge(const Value& node_name, const Value& pod);
  void Refund(const Value& node_name, const Value& pod);

  // The name of a node that takes the pod, or null. Of the next few that do, it is the one with the
  // fewest pods of the same owner, and then with the fewest pods.
  Value Choose(Search& search, const Value& pod);
  // Why Choose has just found none, as the real scheduler puts it.
  std::string Explain(const Search& search) const;

 private:
  struct Account {
    Quantity allocatable;
    Quantity requested;
  };
  struct Node {
    Value name;
    Value shape;
    absl::flat_hash_map<Value, Account> accounts;
    absl::flat_hash_map<Value, int64_t> pods_by_owner;
    int64_t pods = 0;
    uint64_t last_opening = 0;
  };

  size_t NumberOf(const Value& name);
  void Book(size_t number, const Value& pod, int sign);
  void NoteOpening(size_t number);
  // An array of reasons, empty for a node that is gone; or null if the node takes the pod.
  Value Refusal(const Search& search, const Node& node) const;

  std::vector<Node> nodes_;
  absl::flat_hash_map<Value, size_t> numbers_;
  int64_t present_ = 0;
  size_t cursor_ = 0;
  // For each node, the last time that it may have gained room, as a serial number.
  absl::btree_map<uint64_t, size_t> openings_;
  uint64_t last_opening_ = 0;
  absl::flat_hash_map<Value, Requests> known_requests_;
  Counter checks_;
};

}  // namespace kstage::stand_ins
