#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/metrics.h"
#include "controllers/stand_ins/claim_needs.h"
#include "controllers/stand_ins/placement.h"

namespace kstage::stand_ins {

// What each node offers and what its pods take, and the choice of a node for a pod.
class NodeLedger {
 public:
  // Refusals that depend on where other pods are.
  class Veto {
   public:
    virtual ~Veto() = default;
    // Why the pod may not go to this node, or nothing.
    virtual std::string_view Against(size_t node) const = 0;
    // Differs once any answer may.
    virtual uint64_t version() const = 0;
  };

  // The search on behalf of all pods that are alike. It remembers the nodes that refused, and asks
  // one again only after that has changed or a pod has left it.
  class Search {
   public:
    // `volume_limits` are those of ClaimNeeds.
    Search(PodSpecView pod_spec, const Value& volume_limits);

    bool is_vetoed() const { return !vetoed_.empty(); }
    // Whether a node that refused only because of the veto should be asked again.
    bool IsBehind(const Veto& veto) const { return is_vetoed() && veto.version() != veto_seen_; }
    // For when the next veto has nothing to do with the last.
    void ForgetVetoes();

   private:
    friend class NodeLedger;

    void Close(size_t node, const Value& reasons);
    void Reopen(size_t node);
    // The first node from this one on that has not refused. It may be past the last.
    size_t NextOpen(size_t node) const;

    Constraints constraints_;
    Requests requests_;
    std::vector<HostPort> ports_;
    VolumeLimits volumes_;
    Value pin_;
    absl::flat_hash_map<size_t, Value> refusals_;
    std::vector<uint64_t> refused_bits_;
    std::map<std::string, int64_t, std::less<>> reason_counts_;
    uint64_t openings_seen_ = 0;
    std::vector<size_t> vetoed_;
    uint64_t veto_seen_ = 0;
  };

  explicit NodeLedger(Metrics& metrics);

  // A null shape removes the node. Its pods stay on its account.
  void SetNode(const Value& name, const Value& shape);
  void Charge(const Value& node_name, const Value& pod);
  void Refund(const Value& node_name, const Value& pod);

  // Nodes are numbered from 0, and keep their numbers even when they are gone.
  size_t NumberOf(const Value& name);
  size_t size() const { return nodes_.size(); }
  NodeShape shape(size_t node) const { return NodeShape(nodes_[node].shape); }
  uint64_t shape_changes() const { return shape_changes_; }

  // The name of a node that takes the pod, or null. It is `wish` if that does. Otherwise, of the
  // next few, it is the one with the fewest pods of the same owner, and then with the fewest pods.
  Value Choose(Search& search, const Value& pod, const Veto* veto, const Value& wish);
  // Why Choose has just found none, as the real scheduler puts it.
  std::string Explain(const Search& search) const;
  // Likewise for a reason that holds of every node.
  std::string Explain(std::string_view reason) const;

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
    std::vector<HostPort> ports;
    int64_t pods = 0;
    uint64_t last_opening = 0;
  };
  struct Footprint {
    Requests requests;
    std::vector<HostPort> ports;
  };

  void Book(size_t number, const Value& pod, int sign);
  void NoteOpening(size_t number);
  // An array of reasons, empty for a node that is gone; or null if the node takes the pod.
  Value Refusal(const Search& search, size_t number, const Veto* veto) const;
  std::optional<size_t> Best(Search& search, const Value& pod, const Veto* veto);

  std::vector<Node> nodes_;
  absl::flat_hash_map<Value, size_t> numbers_;
  int64_t present_ = 0;
  uint64_t shape_changes_ = 0;
  size_t cursor_ = 0;
  // For each node, the last time that it may have gained room, as a serial number.
  absl::btree_map<uint64_t, size_t> openings_;
  uint64_t last_opening_ = 0;
  absl::flat_hash_map<Value, Footprint> footprints_;
  Counter checks_;
};

}  // namespace kstage::stand_ins
