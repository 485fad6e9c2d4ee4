#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/sharded.h"
#include "controllers/stand_ins/neighbours.h"
#include "controllers/stand_ins/node_ledger.h"
#include "runtime/controller.h"
#include "runtime/inbox.h"

namespace kstage::stand_ins {

// Binds the default scheduler's pods to nodes, by priority and then in order of arrival. Pods that
// fit nowhere are parked with those that are like them, and new room is offered to the first alone.
class Binder {
 public:
  static std::vector<KindRef> Needs() {
    return {kPod, kNamespace, kPersistentVolumeClaim, kPersistentVolume, kStorageClass};
  }

  // `shapes` has each node's NodeShape. The kinds of Needs() must be synced.
  Binder(Runtime& runtime, std::shared_ptr<Collection> shapes, std::shared_ptr<Collection> pods);

 private:
  // The negated priority, and a serial number.
  using Ticket = std::pair<int64_t, uint64_t>;
  using Line = absl::btree_map<Ticket, ObjectKey>;

  // What pods that are alike ask for.
  struct Demand {
    NodeLedger::Search search;
    // That of their ClaimNeeds.
    Value obstacle;
    Line parked;
    std::string message;
    bool awaits_room = false;
  };
  struct Applicant {
    Ticket ticket;
    // Null until it is in line. That waits for its claims to be read.
    std::shared_ptr<Demand> demand;
    std::optional<ClaimNeeds> claims;
    // The node for which its claims were to be bound.
    Value selected;
    // The node that it is charged to while its binding is in flight, or its claims are being bound.
    Value reserved;
    // Whether it has heard why it waits.
    bool told = false;
  };

  void UpdateBooks(Reader& reader);
  void BookPod(const Inbox::Item& change);
  void Charge(const Value& node, const Value& pod);
  void Refund(const Value& node, const Value& pod);
  void RecountNeighbours();
  void Enrol(const ObjectKey& key, Applicant& applicant);
  void Withdraw(Applicant& applicant);
  void Unreserve(const ObjectKey& key, Applicant& applicant);
  void OfferRoom();
  void OfferCompany();
  void UnparkFirst(Demand& demand);

  Plan ReadClaims(const Visit& visit);
  Plan Reconcile(const Visit& visit);
  void Try(const ObjectKey& key, std::vector<Write>& writes);
  void Tell(const Value& pod, Demand& demand, std::vector<Write>& writes) const;
  void MarkUnschedulable(const Value& pod, const std::string& message,
                         std::vector<Write>& writes) const;
  void OnDone(const PlanResult& result);

  Runtime& runtime_;
  NodeLedger ledger_;
  Storage storage_;
  Vocabulary vocabulary_;
  // Null until a pod has terms.
  std::unique_ptr<Neighbours> neighbours_;
  size_t neighbours_limit_ = 0;
  absl::flat_hash_map<Value, std::shared_ptr<Demand>> demands_;
  size_t demands_limit_ = 0;
  Sharded<absl::node_hash_map<ObjectKey, Applicant>> applicants_;
  Line untried_;
  // The pods for whose claims the plan in flight selects a node.
  std::vector<ObjectKey> selecting_;
  std::vector<std::shared_ptr<Demand>> awaiting_room_;
  uint64_t arrivals_ = 0;
  Time not_before_;
  int64_t retellings_left_ = 0;
  // Set while some messages may be out of date.
  std::optional<Time> retell_at_;
  Inbox shapes_;
  Inbox pods_;
  Inbox namespaces_;
  Controller controller_;
  // Has a key for each applicant that has claims.
  Controller claims_reader_;
};

}  // namespace kstage::stand_ins
