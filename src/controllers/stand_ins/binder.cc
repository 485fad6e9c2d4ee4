#include "controllers/stand_ins/binder.h"

#include <algorithm>
#include <ranges>

#include "controllers/stand_ins/pod_facts.h"

namespace kstage::stand_ins {
namespace {

// Nodes that turn Ready in one instant are waited for, or the first of them would get every pod.
constexpr Duration kNodesSettle = 1ms;
constexpr Duration kAfterFailure = 100ms;
constexpr size_t kBatch = 128;
// When the reasons change, so many parked pods of a kind are told. The rest keep their message.
constexpr int kMostRetold = 100;
constexpr size_t kSpareDemands = 1024;

// The controller has one key, so that one plan at a time hands out room.
ObjectKey OnlyKey() { return {"", "pods"}; }

bool Applies(const Value& pod) {
  const ObjectView view(pod);
  return !view.spec().has("nodeName") &&
         view.spec()["schedulerName"].str() == "default-scheduler" &&
         view.spec()["schedulingGates"].empty() && !view.terminating() && !HasEnded(pod);
}

// The node whose room the pod takes, or null.
const Value& Occupied(const Value& pod) {
  return HasEnded(pod) ? Value::Null() : pod["spec"]["nodeName"];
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

Binder::Binder(Runtime& runtime, std::shared_ptr<Collection> nodes,
               std::shared_ptr<Collection> pods)
    : runtime_(runtime),
      ledger_(runtime.metrics()),
      controller_(runtime, "binder", Priority::kNormal, [this](auto&) { return Reconcile(); }),
      nodes_(std::move(nodes), {.on_change = std::bind_front(&Binder::OnNodeChange, this)}),
      pods_(std::move(pods), {.on_change = std::bind_front(&Binder::OnPodChange, this)}) {
  for (const ObjectKey& key : nodes_->Keys()) OnNodeChange(key, {}, nodes_->Find(key));
  for (const ObjectKey& key : pods_->Keys()) OnPodChange(key, {}, pods_->Find(key));
}

void Binder::OnNodeChange(const ObjectKey& key, const Value& before, const Value& after) {
  const Value shape = ShapeOf(after);
  if (shape == ShapeOf(before)) return;
  ledger_.SetNode(key.name, shape);
  not_before_ = std::max(not_before_, runtime_.executor().Now() + kNodesSettle);
  OfferRoom();
}

void Binder::OnPodChange(const ObjectKey& key, const Value& before, const Value& after) {
  if (before["spec"] == after["spec"] && ControllerOf(before) == ControllerOf(after) &&
      Occupied(before) == Occupied(after) && Applies(before) == Applies(after)) {
    return;
  }
  Value charged = Occupied(before);
  Ticket ticket{-after["spec"]["priority"].integer(), ++arrivals_};
  if (const auto applicant = applicants_.find(key); applicant != applicants_.end()) {
    charged = applicant->second.reserved;
    ticket = Withdraw(key);
  }
  if (Applies(after)) Enrol(key, after, ticket);

  const Value& node = Occupied(after);
  if (charged == node && ControllerOf(before) == ControllerOf(after) &&
      RequestsKeyOf(before["spec"]) == RequestsKeyOf(after["spec"])) {
    return;
  }
  if (!node.is_null()) ledger_.Charge(node, after);
  if (charged.is_null()) return;
  ledger_.Refund(charged, before);
  OfferRoom();
}

void Binder::Enrol(const ObjectKey& key, const Value& pod, Ticket ticket) {
  if (demands_.size() > demands_limit_) {
    absl::erase_if(demands_, [](const auto& entry) { return entry.second.use_count() == 1; });
    demands_limit_ = 2 * demands_.size() + kSpareDemands;
  }
  const Value& spec = pod["spec"];
  std::shared_ptr<Demand>& demand =
      demands_[Value::Array({Constraints::KeyOf(spec), RequestsKeyOf(spec)})];
  if (!demand) demand = std::make_shared<Demand>(NodeLedger::Search(spec));
  applicants_[key] = {.ticket = ticket, .demand = demand};
  untried_[ticket] = key;
  controller_.Wake(OnlyKey());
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
  if (!untried_.empty()) controller_.Wake(OnlyKey());
}

void Binder::UnparkFirst(Demand& demand) {
  if (!demand.parked.empty()) untried_.insert(demand.parked.extract(demand.parked.begin()));
}

Plan Binder::Reconcile() {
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
  const Value& old = ObjectView(pod).condition("PodScheduled");
  if (old["message"].str() == message) return;
  Value condition = Value::Object({{"type", "PodScheduled"},
                                   {"status", "False"},
                                   {"reason", "Unschedulable"},
                                   {"message", message}});
  if (old["status"].str() != "False") {
    condition = condition.With("lastTransitionTime", FormatTime(runtime_.executor().Now()));
  }
  Write write = Write::To(pod, Write::Action::kPatch,
                          Value().WithPath({"status", "conditions"}, Value::Array({condition})));
  write.patch_type = PatchType::kStrategic;
  write.subresource = "status";
  writes.push_back(std::move(write));
}

// The pods whose writes were not made go back in line.
void Binder::OnDone(const PlanResult& result) {
  if (result.outcome == PlanResult::Outcome::kDone) return;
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
