#include "controllers/stand_ins/binder.h"

#include <algorithm>
#include <ranges>

namespace kstage::stand_ins {
namespace {

// Nodes that turn Ready in one instant are waited for, or the first of them would get every pod.
constexpr Duration kNodesSettle = 1ms;
constexpr Duration kAfterFailure = 100ms;
constexpr size_t kBatch = 128;
// When the reasons change, so many parked pods of a kind are told. The rest keep their message.
constexpr int kMostRetold = 100;
constexpr size_t kSpareDemands = 1024;

bool Applies(PodView pod) {
  return !pod.bound() && pod.pod_spec().scheduler_name() == "default-scheduler" &&
         !pod.pod_spec().gated() && pod.active();
}

// The node whose room the pod takes, or null.
const Value& Occupied(PodView pod) { return pod.ended() ? Value::Null() : pod.node_name(); }

bool ConcernsBinder(const Value& old_pod, const Value& new_pod) {
  const PodView before(old_pod);
  const PodView after(new_pod);
  return before.spec() != after.spec() || before.controller().uid() != after.controller().uid() ||
         Occupied(before) != Occupied(after) || Applies(before) != Applies(after);
}

Write Binding(const Value& pod, const Value& node) {
  return {.action = Write::Action::kCreate,
          .kind = kPod,
          .key = ObjectKey::Of(pod),
          .body = Value::Object({{"apiVersion", "v1"},
                                 {"kind", "Binding"},
                                 {"metadata", Value::Object({{"uid", ObjectView(pod).uid()}})},
                                 {"target", Value::Object({{"kind", "Node"}, {"name", node}})}}),
          .subresource = "binding"};
}

}  // namespace

Binder::Binder(Runtime& runtime, std::shared_ptr<Collection> shapes,
               std::shared_ptr<Collection> pods)
    : runtime_(runtime),
      ledger_(runtime.metrics()),
      shapes_(std::move(shapes)),
      pods_(std::move(pods), ConcernsBinder),
      controller_(runtime, "binder", Priority::kNormal, std::bind_front(&Binder::Reconcile, this)) {
  shapes_.AddAll();
  pods_.AddAll();
  // There is one key, so that one plan at a time hands out room.
  controller_.Wake({"", "pods"});
}

void Binder::UpdateBooks(Reader& reader) {
  for (const Inbox::Item& node : shapes_.Take(reader)) {
    ledger_.SetNode(node.key.name, node.after);
    not_before_ = std::max(not_before_, runtime_.executor().Now() + kNodesSettle);
    OfferRoom();
  }
  for (const Inbox::Item& pod : pods_.Take(reader)) BookPod(pod);
}

void Binder::BookPod(const Inbox::Item& change) {
  const PodView before(change.before);
  const PodView after(change.after);
  Value charged = Occupied(before);
  Ticket ticket{-after.pod_spec().priority(), ++arrivals_};
  if (const auto applicant = applicants_.find(change.key); applicant != applicants_.end()) {
    charged = applicant->second.reserved;
    ticket = Withdraw(change.key);
  }
  if (Applies(after)) Enrol(change.key, change.after, ticket);

  const Value& node = Occupied(after);
  if (charged == node && before.controller().uid() == after.controller().uid() &&
      RequestsKeyOf(before.pod_spec()) == RequestsKeyOf(after.pod_spec())) {
    return;
  }
  if (!node.is_null()) ledger_.Charge(node, change.after);
  if (charged.is_null()) return;
  ledger_.Refund(charged, change.before);
  OfferRoom();
}

void Binder::Enrol(const ObjectKey& key, const Value& pod, Ticket ticket) {
  if (demands_.size() > demands_limit_) {
    absl::erase_if(demands_, [](const auto& entry) { return entry.second.use_count() == 1; });
    demands_limit_ = 2 * demands_.size() + kSpareDemands;
  }
  const PodSpecView spec = PodView(pod).pod_spec();
  std::shared_ptr<Demand>& demand =
      demands_[Value::Array({Constraints::KeyOf(spec), RequestsKeyOf(spec)})];
  if (!demand) demand = std::make_shared<Demand>(NodeLedger::Search(spec));
  applicants_[key] = {.ticket = ticket, .demand = demand};
  untried_[ticket] = key;
}

Binder::Ticket Binder::Withdraw(const ObjectKey& key) {
  const Applicant applicant = std::move(applicants_.extract(key).mapped());
  applicant.demand->parked.erase(applicant.ticket);
  // It may have been the one that new room was offered to.
  if (untried_.erase(applicant.ticket) > 0) UnparkFirst(*applicant.demand);
  return applicant.ticket;
}

void Binder::OfferRoom() {
  for (const auto& demand : std::exchange(awaiting_room_, {})) {
    demand->awaits_room = false;
    UnparkFirst(*demand);
  }
}

void Binder::UnparkFirst(Demand& demand) {
  if (!demand.parked.empty()) untried_.insert(demand.parked.extract(demand.parked.begin()));
}

Plan Binder::Reconcile(const Visit& visit) {
  UpdateBooks(visit.reader);
  if (untried_.empty()) return {};
  if (runtime_.executor().Now() < not_before_) return {.revisit = not_before_};
  Plan plan{.on_done = [this](const PlanResult& result) { OnDone(result); }};
  while (!untried_.empty() && plan.writes.size() < kBatch) {
    Try(untried_.extract(untried_.begin()).mapped(), plan.writes);
  }
  return plan;
}

void Binder::Try(const ObjectKey& key, std::vector<Write>& writes) {
  Applicant& applicant = applicants_.at(key);
  Demand& demand = *applicant.demand;
  const Value& pod = pods_->Find(key);
  applicant.reserved = ledger_.Choose(demand.search, pod);
  if (!applicant.reserved.is_null()) {
    ledger_.Charge(applicant.reserved, pod);
    writes.push_back(Binding(pod, applicant.reserved));
    return UnparkFirst(demand);
  }
  const std::string message = ledger_.Explain(demand.search);
  MarkUnschedulable(pod, message, writes);
  if (std::exchange(demand.message, message) != message) {
    for (const auto& [ticket, other] : demand.parked | std::views::take(kMostRetold)) {
      MarkUnschedulable(pods_->Find(other), message, writes);
    }
  }
  demand.parked[applicant.ticket] = key;
  if (!std::exchange(demand.awaits_room, true)) awaiting_room_.push_back(applicant.demand);
}

void Binder::MarkUnschedulable(const Value& pod, const std::string& message,
                               std::vector<Write>& writes) const {
  const ConditionView old = PodView(pod).condition("PodScheduled");
  if (old.message() == message) return;
  const Value condition = Condition{"PodScheduled", false, "Unschedulable", message}.After(
      old, runtime_.executor().Now());
  writes.push_back(
      Write::StatusPatch(pod, Value().WithPath({"status", "conditions"}, Value::Array({condition})),
                         PatchType::kStrategic));
}

// The pods whose writes were not made go back in line.
void Binder::OnDone(const PlanResult& result) {
  if (result.outcome == PlanResult::Outcome::kDone) return;
  PassingReader reader;
  UpdateBooks(reader);
  not_before_ = runtime_.executor().Now() + kAfterFailure;
  for (const Write& write : result.remaining) {
    const auto found = applicants_.find(write.key);
    if (found == applicants_.end()) continue;
    Applicant& applicant = found->second;
    if (const Value node = std::exchange(applicant.reserved, {}); !node.is_null()) {
      ledger_.Refund(node, pods_->Find(write.key));
    }
    applicant.demand->parked.erase(applicant.ticket);
    untried_[applicant.ticket] = write.key;
  }
  OfferRoom();
}

}  // namespace kstage::stand_ins
