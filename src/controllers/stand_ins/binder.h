#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "controllers/stand_ins/node_ledger.h"
#include "runtime/controller.h"
#include "runtime/inbox.h"

namespace kstage::stand_ins {

// Binds the default scheduler's pods to nodes, by priority and then in order of arrival. Pods that
// fit nowhere are parked with those that are like them, and new room is offered to the first alone.
class Binder {
 public:
  // `shapes` has each node's NodeShape. The pods must be synced.
  Binder(Runtime& runtime, std::shared_ptr<Collection> shapes, std::shared_ptr<Collection> pods);

 private:
  // The negated priority, and a serial number.
  using Ticket = std::pair<int64_t, uint64_t>;
  using Line = absl::btree_map<Ticket, ObjectKey>;

  // What pods that are alike ask for.
  struct Demand {
    NodeLedger::Search search;
    Line parked;
    std::string message;
    bool awaits_room = false;
  };
  struct Applicant {
    Ticket ticket;
    std::shared_ptr<Demand> demand;
    // The node that it is charged to while its binding is in flight.
    Value reserved;
  };

  void UpdateBooks(Reader& reader);
  void BookPod(const Inbox::Item& change);
  void Enrol(const ObjectKey& key, const Value& pod, Ticket ticket);
  Ticket Withdraw(const ObjectKey& key);
  void OfferRoom();
  void UnparkFirst(Demand& demand);

  Plan Reconcile(const Visit& visit);
  void Try(const ObjectKey& key, std::vector<Write>& writes);
  void MarkUnschedulable(const Value& pod, const std::string& message,
                         std::vector<Write>& writes) const;
  void OnDone(const PlanResult& result);

  Runtime& runtime_;
  NodeLedger ledger_;
  absl::flat_hash_map<Value, std::shared_ptr<Demand>> demands_;
  size_t demands_limit_ = 0;
  absl::flat_hash_map<ObjectKey, Applicant> applicants_;
  Line untried_;
  std::vector<std::shared_ptr<Demand>> awaiting_room_;
  uint64_t arrivals_ = 0;
  Time not_before_;
  Inbox shapes_;
  Inbox pods_;
  Controller controller_;
};

}  // namespace kstage::stand_ins
