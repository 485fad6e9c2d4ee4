#include "results/run.h"

#include <cmath>
#include <tuple>
#include <utility>

#include "controllers/stand_ins/placement.h"
#include "kube/node.h"
#include "kube/quantity.h"
#include "kube/workload.h"
#include "results/prices.h"
#include "results/recording.h"
#include "results/states.h"

namespace kstage::results {
namespace {

// Nobody requests the number of pods, so it is left out.
void AddAmount(std::string_view resource, const Quantity& amount,
               std::vector<Value::Member>& amounts) {
  if (resource != "pods" && amount > Quantity())
    amounts.emplace_back(resource, std::round(amount.ToDouble() * 1000));
}

Value AllocatableOf(NodeView node) {
  std::vector<Value::Member> amounts;
  for (const auto& [resource, amount] : node.allocatable().members())
    AddAmount(resource, Quantity::FromValue(amount).value_or(Quantity()), amounts);
  return Value::Object(amounts);
}

bool HasNode(PodView pod) { return !pod.node_name().str().empty(); }

int64_t OccurrencesOf(const Value& event) {
  if (event.is_null()) return 0;
  return std::max<int64_t>({1, event["count"].integer(), event["series"]["count"].integer()});
}

}  // namespace

void Run::Add(const Entry& entry) {
  using enum Entry::Type;
  now_ = entry.time;
  if (entry.type == kBegin) {
    start_ = entry.start;
    loaded_ = entry.loaded;
  }
  const bool is_blind = !blind_.empty() && blind_.back().to == kNever;
  if (entry.type == kBlind && !is_blind) blind_.push_back({now_});
  if (entry.type == kSighted && is_blind) blind_.back().to = now_;
  if (entry.type == kUnread) unread_.push_back(entry.note);
  cut_ |= entry.type == kCut;

  const Value& object = entry.object();
  if (IsOfKind(object, kPod)) return AddPod(entry);
  if (IsOfKind(object, kNode)) return AddNode(entry);
  if (IsOfKind(object, kCoreEvent)) return AddWarning(entry);
  if (IsOfKind(object, kJob) || ReplicasOf(object)) AddWorkload(entry);
}

void Run::AddPod(const Entry& entry) {
  const PodView before(entry.before);
  const PodView after(entry.after);
  const bool found = entry.type == Entry::Type::kFound;
  const auto [open, is_new] =
      open_pods_.try_emplace(IdentityOf(entry.object()), OpenPod{pods_.size()});
  if (is_new) pods_.emplace_back();
  Pod& pod = pods_[open->second.pod];
  pod.latest = entry.after;
  UpdateClaim(open->second, before, after);
  if (!after.exists()) return open_pods_.erase(open);

  const bool yet_to_start = after.active() && (!HasNode(after) || !after.ready());
  if (is_new && (!found || (loaded_ && yet_to_start))) pod.created = now_;
  if (pod.bound == kNever && HasNode(after)) pod.bound = now_;
  if (pod.ready == kNever && after.ready()) pod.ready = now_;
  pod.labels = after.labels();
  pod.node = after.node_name();
  if (found || before.status() == after.status()) return;
  pod.restarts += std::max<int64_t>(after.restarts() - before.restarts(), 0);
  pod.evicted |= IsEvicted(after) && !IsEvicted(before);
}

void Run::UpdateClaim(OpenPod& open, PodView before, PodView after) {
  const bool claims = HasNode(after) && !after.ended();
  if (claims == (open.claim != kNone) && (!claims || before.spec() == after.spec())) return;
  const Value amounts = claims ? RequestsOf(after) : Value();
  if (open.claim != kNone) {
    if (claims_[open.claim].amounts == amounts) return;
    claims_[std::exchange(open.claim, kNone)].period.to = now_;
  }
  if (claims) {
    open.claim = claims_.size();
    claims_.push_back({open.pod, {now_}, amounts});
  }
  const bool works = claims && !after.controller().is(kDaemonSet) && !after.controller().is(kNode);
  if (std::exchange(open.works, works) == works) return;
  Site& site = sites_[(works ? after : before).node_name()];
  site.workers += works ? 1 : -1;
  if (site.stint != kNone) Continue(site, stints_[site.stint]);
}

const Value& Run::RequestsOf(PodView pod) {
  constexpr size_t kMostKnown = 10'000;
  if (known_requests_.size() > kMostKnown) known_requests_.clear();
  Value& known = known_requests_[stand_ins::RequestsKeyOf(pod.pod_spec())];
  if (known.is_null()) {
    const stand_ins::Requests requests = stand_ins::RequestsOf(pod.pod_spec());
    std::vector<Value::Member> amounts;
    for (const auto& [resource, amount] : requests) AddAmount(resource.str(), amount, amounts);
    known = Value::Object(amounts);
  }
  return known;
}

void Run::AddNode(const Entry& entry) {
  const NodeView node(entry.object());
  Site& site = sites_[node.key().name];
  if (entry.after.is_null()) {
    if (site.stint != kNone) stints_[std::exchange(site.stint, kNone)].period.to = now_;
    return;
  }
  if (site.stint == kNone) nodes_.push_back({node.key().name});
  const size_t index = site.stint == kNone ? nodes_.size() - 1 : stints_[site.stint].node;
  const Value& price = node.annotations()[kPriceAnnotation];
  nodes_[index].labels = node.labels();
  if (!price.is_null()) nodes_[index].price = price;
  Continue(site, {.node = index, .allocatable = AllocatableOf(node), .price = price});
}

// Begins a new stint, if `next` differs from the present one.
void Run::Continue(Site& site, Stint next) {
  next.period = {now_};
  next.busy = site.workers > 0;
  if (site.stint != kNone) {
    Stint& last = stints_[site.stint];
    if (last.allocatable == next.allocatable && last.price == next.price && last.busy == next.busy)
      return;
    last.period.to = now_;
  }
  site.stint = stints_.size();
  stints_.push_back(std::move(next));
}

void Run::AddWorkload(const Entry& entry) {
  const Value identity = IdentityOf(entry.object());
  const bool failed = IsOfKind(entry.object(), kJob) && JobView(entry.object()).failed();
  Workload& workload = workloads_[identity];
  workload.latest = entry.after;
  workload.failed_before |= failed && entry.type == Entry::Type::kFound;
  if (!entry.after.is_null()) return;
  if (failed && !workload.failed_before) departed_jobs_.push_back(entry.before);
  workloads_.erase(identity);
}

void Run::AddWarning(const Entry& entry) {
  if (entry.type == Entry::Type::kFound || entry.after["type"].str() != "Warning") return;
  const int64_t more = OccurrencesOf(entry.after) - OccurrencesOf(entry.before);
  if (more > 0) warnings_[std::string(entry.after["reason"].str())] += more;
}

std::vector<Value> Run::Workloads() const {
  std::vector<Value> workloads = departed_jobs_;
  for (const auto& [identity, workload] : workloads_) workloads.push_back(workload.latest);
  std::ranges::sort(workloads, {}, [](const Value& object) {
    const ObjectView view(object);
    return std::tuple(view.kind(), view.ns(), view.name(), view.uid().str());
  });
  return workloads;
}

}  // namespace kstage::results
