#include "controllers/stand_ins/node_ledger.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace kstage::stand_ins {
namespace {

constexpr int kCandidates = 8;
constexpr size_t kMostFootprints = 10'000;
constexpr size_t kWord = 64;

}  // namespace

NodeLedger::Search::Search(PodSpecView pod_spec, const Value& volume_limits)
    : constraints_(pod_spec),
      requests_(RequestsOf(pod_spec)),
      ports_(HostPortsOf(pod_spec)),
      volumes_(volume_limits),
      pin_(PinnedNode(pod_spec)) {}

void NodeLedger::Search::ForgetVetoes() {
  for (const size_t node : std::exchange(vetoed_, {})) Reopen(node);
}

void NodeLedger::Search::Close(size_t node, const Value& reasons) {
  refusals_[node] = reasons;
  refused_bits_.resize(std::max(refused_bits_.size(), node / kWord + 1));
  refused_bits_[node / kWord] |= uint64_t{1} << (node % kWord);
  for (const Value& reason : reasons.items()) {
    auto count = reason_counts_.find(reason.str());
    if (count == reason_counts_.end()) count = reason_counts_.emplace(reason.str(), 0).first;
    ++count->second;
  }
}

void NodeLedger::Search::Reopen(size_t node) {
  const uint64_t bit = uint64_t{1} << (node % kWord);
  if (node / kWord >= refused_bits_.size() || (refused_bits_[node / kWord] & bit) == 0) return;
  refused_bits_[node / kWord] &= ~bit;
  const auto refusal = refusals_.extract(node);
  for (const Value& reason : refusal.mapped().items()) {
    const auto count = reason_counts_.find(reason.str());
    if (--count->second == 0) reason_counts_.erase(count);
  }
}

size_t NodeLedger::Search::NextOpen(size_t node) const {
  for (; node / kWord < refused_bits_.size(); node += kWord - node % kWord) {
    const uint64_t open = ~refused_bits_[node / kWord] >> (node % kWord);
    if (open != 0) return node + std::countr_zero(open);
  }
  return node;
}

NodeLedger::NodeLedger(Metrics& metrics)
    : checks_(metrics.AddCounter("kstage_binder_node_checks_total",
                                 "Times that a node was asked whether it takes a pod.")) {}

size_t NodeLedger::NumberOf(const Value& name) {
  const auto [entry, is_new] = numbers_.try_emplace(name, nodes_.size());
  if (is_new) nodes_.push_back({.name = name});
  return entry->second;
}

void NodeLedger::NoteOpening(size_t number) {
  openings_.erase(std::exchange(nodes_[number].last_opening, ++last_opening_));
  openings_[last_opening_] = number;
}

void NodeLedger::SetNode(const Value& name, const Value& shape) {
  const size_t number = NumberOf(name);
  Node& node = nodes_[number];
  present_ += (shape.is_null() ? 0 : 1) - (node.shape.is_null() ? 0 : 1);
  node.shape = shape;
  ++shape_changes_;
  for (auto& [resource, account] : node.accounts) account.allocatable = {};
  for (const auto& [resource, amount] : NodeShape(shape).allocatable().members()) {
    node.accounts[Value(resource)].allocatable = Quantity::FromValue(amount).value_or(Quantity());
  }
  NoteOpening(number);
}

void NodeLedger::Charge(const Value& node_name, const Value& pod) {
  Book(NumberOf(node_name), pod, 1);
}

void NodeLedger::Refund(const Value& node_name, const Value& pod) {
  const size_t number = NumberOf(node_name);
  Book(number, pod, -1);
  NoteOpening(number);
}

void NodeLedger::Book(size_t number, const Value& pod, int sign) {
  if (footprints_.size() > kMostFootprints) footprints_.clear();
  const PodSpecView spec = PodView(pod).pod_spec();
  const auto [known, is_new] = footprints_.try_emplace(RequestsKeyOf(spec));
  if (is_new) known->second = {RequestsOf(spec), HostPortsOf(spec)};

  Node& node = nodes_[number];
  for (const HostPort& port : known->second.ports) {
    if (sign > 0) {
      node.ports.push_back(port);
    } else {
      node.ports.erase(std::ranges::find(node.ports, port));
    }
  }
  for (const auto& [resource, amount] : known->second.requests) {
    Quantity& requested = node.accounts[resource].requested;
    requested = sign > 0 ? requested + amount : requested - amount;
  }
  node.pods += sign;
  const Value& owner = PodView(pod).controller().uid();
  if (owner.is_null()) return;
  const int64_t siblings = node.pods_by_owner[owner] += sign;
  if (siblings == 0) node.pods_by_owner.erase(owner);
}

Value NodeLedger::Refusal(const Search& search, size_t number, const Veto* veto) const {
  checks_.Increment();
  const Node& node = nodes_[number];
  const NodeShape shape(node.shape);
  if (!shape.exists()) return Value::Array();
  const Constraints& constraints = search.constraints_;
  if (shape.cordoned() &&
      !constraints.Tolerates(
          Value::Object({{"key", "node.kubernetes.io/unschedulable"}, {"effect", "NoSchedule"}}))) {
    return Value::Array({"node(s) were unschedulable"});
  }
  if (constraints.IsRepelled(shape, Constraints::Purpose::kToStart)) {
    return Value::Array({"node(s) had untolerated taint(s)"});
  }
  if (!constraints.Selects(shape)) {
    return Value::Array({"node(s) didn't match Pod's node affinity/selector"});
  }
  if (std::ranges::find_first_of(search.ports_, node.ports, &HostPort::ConflictsWith) !=
      search.ports_.end()) {
    return Value::Array({"node(s) didn't have free ports for the requested pod ports"});
  }
  Value reasons;
  for (const auto& [resource, amount] : search.requests_) {
    const auto account = node.accounts.find(resource);
    if (account != node.accounts.end() &&
        account->second.requested + amount <= account->second.allocatable) {
      continue;
    }
    reasons =
        reasons.Appended(resource.str() == "pods" ? "Too many pods"
                                                  : fmt::format("Insufficient {}", resource.str()));
  }
  if (!reasons.is_null()) return reasons;
  std::string_view reason = search.volumes_.Against(shape);
  if (reason.empty() && veto != nullptr) reason = veto->Against(number);
  return reason.empty() ? Value() : Value::Array({reason});
}

Value NodeLedger::Choose(Search& search, const Value& pod, const Veto* veto, const Value& wish) {
  if (veto != nullptr) {
    if (search.IsBehind(*veto)) search.ForgetVetoes();
    search.veto_seen_ = veto->version();
  }
  if (!search.pin_.is_null()) {
    const size_t number = NumberOf(search.pin_);
    const Value reasons = Refusal(search, number, veto);
    search.Reopen(number);
    if (reasons.is_null()) return search.pin_;
    search.Close(number, reasons);
    if (veto != nullptr) search.vetoed_ = {number};
    return {};
  }
  if (!wish.is_null() && Refusal(search, NumberOf(wish), veto).is_null()) return wish;
  for (auto opening = openings_.upper_bound(search.openings_seen_);
       opening != openings_.end() && !search.refusals_.empty(); ++opening) {
    search.Reopen(opening->second);
  }
  search.openings_seen_ = last_opening_;
  if (const std::optional<size_t> best = Best(search, pod, veto)) {
    cursor_ = *best + 1;
    return nodes_[*best].name;
  }
  // Vetoes change with each pod that is placed, so they are noted only when they end a search.
  for (size_t n = search.NextOpen(0); veto != nullptr && n < nodes_.size();
       n = search.NextOpen(n + 1)) {
    const Value lasting = Refusal(search, n, nullptr);
    search.Close(n, lasting.is_null() ? Value::Array({veto->Against(n)}) : lasting);
    if (lasting.is_null()) search.vetoed_.push_back(n);
  }
  return {};
}

std::optional<size_t> NodeLedger::Best(Search& search, const Value& pod, const Veto* veto) {
  const Value& owner = PodView(pod).controller().uid();
  const auto load = [&](size_t number) {
    const Node& node = nodes_[number];
    const auto siblings = node.pods_by_owner.find(owner);
    return std::pair(siblings == node.pods_by_owner.end() ? 0 : siblings->second, node.pods);
  };
  std::optional<size_t> best;
  int found = 0;
  for (const auto& [from, to] : {std::pair(cursor_, nodes_.size()), {0, cursor_}}) {
    for (size_t n = search.NextOpen(from); n < to && found < kCandidates;
         n = search.NextOpen(n + 1)) {
      if (veto != nullptr && !veto->Against(n).empty()) continue;
      if (const Value reasons = Refusal(search, n, nullptr); !reasons.is_null()) {
        search.Close(n, reasons);
        continue;
      }
      ++found;
      if (!best || load(n) < load(*best)) best = n;
    }
  }
  return best;
}

std::string NodeLedger::Explain(const Search& search) const {
  std::vector<std::string> parts;
  parts.reserve(search.reason_counts_.size() + 1);
  for (const auto& [reason, count] : search.reason_counts_) {
    parts.push_back(fmt::format("{} {}", count, reason));
  }
  const int64_t others = present_ - (parts.empty() ? 0 : 1);
  if (!search.pin_.is_null() && others > 0) {
    parts.push_back(fmt::format("{} node(s) didn't satisfy plugin(s) [NodeAffinity]", others));
  }
  std::ranges::sort(parts);
  return Explain(fmt::to_string(fmt::join(parts, ", ")));
}

std::string NodeLedger::Explain(std::string_view reason) const {
  if (present_ == 0) return "no nodes available to schedule pods";
  return fmt::format("0/{} nodes are available: {}.", present_, reason);
}

}  // namespace kstage::stand_ins
