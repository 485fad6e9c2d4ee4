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
constexpr int kMostRetoldOfAKind = 100;
// After so many pods for one offer of room, the other kinds wait until none has come for a while.
constexpr int kMostRetoldForAnOffer = 100;
constexpr Duration kQuietBeforeRetelling = 10s;
constexpr size_t kSpareDemands = 1024;

const ObjectKey& AllPodsKey() {
  static const ObjectKey kKey("", "pods");
  return kKey;
}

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

// In what matters only to other pods' terms.
bool LooksDifferent(PodView before, PodView after) {
  return before.labels() != after.labels() || before.terminating() != after.terminating();
}

bool LabelsDiffer(const Value& before, const Value& after) {
  return ObjectView(before).labels() != ObjectView(after).labels();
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

Write Selection(const Value& claim, const Value& node) {
  return Write::GuardedPatch(claim,
                             Value().WithPath({"metadata", "annotations", kSelectedNode}, node));
}

}  // namespace

Binder::Binder(Runtime& runtime, std::shared_ptr<Collection> shapes,
               std::shared_ptr<Collection> pods)
    : runtime_(runtime),
      ledger_(runtime.metrics()),
      storage_(runtime),
      shapes_(std::move(shapes)),
      pods_(std::move(pods),
            [this](const Value& before, const Value& after) {
              return ConcernsBinder(before, after) ||
                     (vocabulary_.in_use() && LooksDifferent(PodView(before), PodView(after)));
            }),
      namespaces_(runtime.cache().Open(kNamespace),
                  [this](const Value& before, const Value& after) {
                    return vocabulary_.reads_namespaces() && LabelsDiffer(before, after);
                  }),
      controller_(runtime, "binder", Priority::kNormal, std::bind_front(&Binder::Reconcile, this)),
      claims_reader_(runtime, "binder's claims", Priority::kNormal,
                     std::bind_front(&Binder::ReadClaims, this)) {
  shapes_.AddAll();
  pods_.AddAll();
  // There is one key, so that one plan at a time hands out room.
  controller_.Wake(AllPodsKey());
}

void Binder::UpdateBooks(Reader& reader) {
  for (const Inbox::Item& node : shapes_.Take(reader)) {
    ledger_.SetNode(node.key.name, node.after);
    not_before_ = std::max(not_before_, runtime_.executor().Now() + kNodesSettle);
    OfferRoom();
  }
  const std::vector<Inbox::Item> pods = pods_.Take(reader);
  bool recount = !namespaces_.Take(reader).empty();
  for (const Inbox::Item& pod : pods) recount |= vocabulary_.Learn(PodView(pod.after));
  recount |= neighbours_ && neighbours_->size() > neighbours_limit_;
  if (recount) neighbours_.reset();
  for (const Inbox::Item& pod : pods) BookPod(pod);
  if (recount) RecountNeighbours();
  if (neighbours_) OfferCompany();
}

void Binder::BookPod(const Inbox::Item& change) {
  const PodView before(change.before);
  const PodView after(change.after);
  Value charged = Occupied(before);
  Applicant applicant{.ticket = {-after.pod_spec().priority(), ++arrivals_}};
  if (auto earlier = applicants_.For(change.key).extract(change.key)) {
    applicant = std::move(earlier.mapped());
    charged = std::exchange(applicant.reserved, {});
    Withdraw(applicant);
    if (applicant.claims) claims_reader_.Wake(change.key);
  }
  if (Applies(after)) {
    if (!ClaimsOf(after).empty()) claims_reader_.Wake(change.key);
    Enrol(change.key, applicants_[change.key] = std::move(applicant));
  }

  const Value& node = Occupied(after);
  if (charged == node && before.controller().uid() == after.controller().uid() &&
      RequestsKeyOf(before.pod_spec()) == RequestsKeyOf(after.pod_spec()) &&
      !(neighbours_ && LooksDifferent(before, after))) {
    return;
  }
  if (!node.is_null()) Charge(node, change.after);
  if (!charged.is_null()) Refund(charged, change.before);
}

void Binder::Charge(const Value& node, const Value& pod) {
  ledger_.Charge(node, pod);
  if (neighbours_) neighbours_->Book(ledger_.NumberOf(node), PodView(pod), 1);
}

void Binder::Refund(const Value& node, const Value& pod) {
  ledger_.Refund(node, pod);
  if (neighbours_) neighbours_->Book(ledger_.NumberOf(node), PodView(pod), -1);
  OfferRoom();
}

// Which pods are alike may have changed too, so all that wait get in line again.
void Binder::RecountNeighbours() {
  neighbours_ = std::make_unique<Neighbours>(ledger_, vocabulary_, *namespaces_);
  for (const auto& [key, demand] : demands_) demand->search.ForgetVetoes();
  for (const ObjectKey& key : pods_->Keys()) {
    const PodView pod(pods_->Find(key));
    Value node = Occupied(pod);
    if (Applicant* found = applicants_.Find(key)) {
      node = found->reserved;
      if (node.is_null()) {
        Withdraw(*found);
        Enrol(key, *found);
      }
    }
    if (!node.is_null()) neighbours_->Book(ledger_.NumberOf(node), pod, 1);
  }
  neighbours_limit_ = 2 * neighbours_->size() + 3 * pods_->size() + kSpareDemands;
}

void Binder::Enrol(const ObjectKey& key, Applicant& applicant) {
  const PodView pod(pods_->Find(key));
  if (!applicant.claims && !ClaimsOf(pod).empty()) return;
  if (demands_.size() > demands_limit_) {
    absl::erase_if(demands_, [](const auto& entry) { return entry.second.use_count() == 1; });
    demands_limit_ = 2 * demands_.size() + kSpareDemands;
  }
  const PodSpecView spec = pod.pod_spec();
  const ClaimNeeds claims = applicant.claims.value_or(ClaimNeeds());
  std::shared_ptr<Demand>& demand =
      demands_[Value::Array({Constraints::KeyOf(spec), RequestsKeyOf(spec),
                             vocabulary_.LikenessOf(pod), claims.obstacle, claims.limits})];
  if (!demand)
    demand = std::make_shared<Demand>(NodeLedger::Search(spec, claims.limits), claims.obstacle);
  applicant.demand = demand;
  untried_[applicant.ticket] = key;
}

void Binder::Withdraw(Applicant& applicant) {
  const std::shared_ptr<Demand> demand = std::exchange(applicant.demand, nullptr);
  if (!demand) return;
  demand->parked.erase(applicant.ticket);
  // It may have been the one that new room was offered to.
  if (untried_.erase(applicant.ticket) > 0) UnparkFirst(*demand);
}

void Binder::Unreserve(const ObjectKey& key, Applicant& applicant) {
  const Value node = std::exchange(applicant.reserved, {});
  if (!node.is_null()) Refund(node, pods_->Find(key));
}

Plan Binder::ReadClaims(const Visit& visit) {
  PassingReader passing;
  UpdateBooks(passing);
  controller_.Wake(AllPodsKey());
  Applicant* found = applicants_.Find(visit.key);
  if (found == nullptr) return {};
  Applicant& applicant = *found;
  const ClaimNeeds claims = storage_.NeedsOf(PodView(pods_->Find(visit.key)), visit.reader);
  const bool is_binding =
      !applicant.reserved.is_null() && applicant.claims && applicant.claims->waiting.empty();
  if (std::exchange(applicant.claims, claims) == claims || is_binding) return {};
  Withdraw(applicant);
  Unreserve(visit.key, applicant);
  Enrol(visit.key, applicant);
  return {};
}

void Binder::OfferRoom() {
  retellings_left_ = kMostRetoldForAnOffer;
  if (retell_at_) retell_at_ = runtime_.executor().Now() + kQuietBeforeRetelling;
  for (const auto& demand : std::exchange(awaiting_room_, {})) {
    demand->awaits_room = false;
    UnparkFirst(*demand);
  }
}

// A pod that comes to a node may be what others seek, or let the spread of others grow.
void Binder::OfferCompany() {
  std::erase_if(awaiting_room_, [&](const std::shared_ptr<Demand>& demand) {
    if (demand->parked.empty() || !demand->search.is_vetoed()) return false;
    const PodView first(pods_->Find(demand->parked.begin()->second));
    if (!demand->search.IsBehind(neighbours_->VetoFor(first))) return false;
    demand->awaits_room = false;
    UnparkFirst(*demand);
    return true;
  });
}

void Binder::UnparkFirst(Demand& demand) {
  if (!demand.parked.empty()) untried_.insert(demand.parked.extract(demand.parked.begin()));
}

Plan Binder::Reconcile(const Visit& visit) {
  UpdateBooks(visit.reader);
  if (retell_at_ && *retell_at_ <= runtime_.executor().Now()) {
    retell_at_.reset();
    OfferRoom();
    retellings_left_ = INT64_MAX;
  }
  if (untried_.empty()) return {.revisit = retell_at_};
  if (runtime_.executor().Now() < not_before_) return {.revisit = not_before_};
  Plan plan{.on_done = [this](const PlanResult& result) { OnDone(result); }};
  while (!untried_.empty() && plan.writes.size() < kBatch) {
    Try(untried_.extract(untried_.begin()).mapped(), plan.writes);
  }
  return plan;
}

void Binder::Try(const ObjectKey& key, std::vector<Write>& writes) {
  Applicant& applicant = applicants_.For(key).at(key);
  Demand& demand = *applicant.demand;
  const Value& pod = pods_->Find(key);
  const ClaimNeeds claims = applicant.claims.value_or(ClaimNeeds());
  if (demand.obstacle.is_null()) {
    const NodeLedger::Veto* veto = neighbours_ ? &neighbours_->VetoFor(PodView(pod)) : nullptr;
    applicant.reserved = ledger_.Choose(demand.search, pod, veto, applicant.selected);
  }
  if (!applicant.reserved.is_null()) {
    Charge(applicant.reserved, pod);
    if (claims.waiting.empty()) writes.push_back(Binding(pod, applicant.reserved));
    for (const Value& claim : claims.waiting) {
      writes.push_back(Selection(claim, applicant.reserved));
      selecting_.push_back(key);
      applicant.selected = applicant.reserved;
    }
    return UnparkFirst(demand);
  }
  if (!std::exchange(applicant.told, true)) {
    Tell(pod, demand, writes);
  } else if (retellings_left_ > 0) {
    const int64_t before = std::ssize(writes);
    Tell(pod, demand, writes);
    retellings_left_ -= std::max<int64_t>(std::ssize(writes) - before, 1);
  } else {
    retell_at_ = runtime_.executor().Now() + kQuietBeforeRetelling;
  }
  demand.parked[applicant.ticket] = key;
  if (!std::exchange(demand.awaits_room, true)) awaiting_room_.push_back(applicant.demand);
}

void Binder::Tell(const Value& pod, Demand& demand, std::vector<Write>& writes) const {
  const std::string message = demand.obstacle.is_null() ? ledger_.Explain(demand.search)
                                                        : ledger_.Explain(demand.obstacle.str());
  MarkUnschedulable(pod, message, writes);
  if (std::exchange(demand.message, message) != message) {
    for (const auto& [ticket, other] : demand.parked | std::views::take(kMostRetoldOfAKind)) {
      MarkUnschedulable(pods_->Find(other), message, writes);
    }
  }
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
  std::vector<ObjectKey> keys = std::exchange(selecting_, {});
  if (result.outcome == PlanResult::Outcome::kDone) return;
  PassingReader reader;
  UpdateBooks(reader);
  not_before_ = runtime_.executor().Now() + kAfterFailure;
  for (const Write& write : result.remaining) {
    if (write.kind == kPod) keys.push_back(write.key);
  }
  for (const ObjectKey& key : keys) {
    Applicant* found = applicants_.Find(key);
    if (found == nullptr) continue;
    Withdraw(*found);
    Unreserve(key, *found);
    Enrol(key, *found);
  }
  OfferRoom();
}

}  // namespace kstage::stand_ins
