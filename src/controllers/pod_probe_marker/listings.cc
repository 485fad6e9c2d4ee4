#include "controllers/pod_probe_marker/listings.h"

#include <absl/container/btree_set.h>

#include <algorithm>

#include "controllers/pod_probe_marker/api.h"

namespace kstage::probes {
namespace {

// An API server gives a request up after a minute.
constexpr Duration kLongestWrite = 90s;

// The open writes to one node's list.
class Proposal {
 public:
  static Value Of(const Value& markers, const Value& node_probe, Time until) {
    return Value::Array({markers, node_probe, until.time_since_epoch().count()});
  }
  explicit Proposal(const Value& proposal) : proposal_(proposal) {}

  // An object with the markers' names as its keys.
  const Value& markers() const { return proposal_.at(0); }
  // The NodePodProbe that the writes were made from. A write names the version that it saw, so by
  // the next one it has landed or never will.
  const Value& basis() const { return proposal_.at(1); }
  Time until() const { return Time(Duration(proposal_.at(2).integer())); }

 private:
  const Value& proposal_;
};

std::vector<Value> MarkersIn(const Value& pods) {
  absl::btree_set<ObjectKey> markers;
  for (const Value& item : pods.items()) {
    const PodEntry entry(item);
    for (const Value& probe : entry.probes()) {
      if (auto ref = ProbeRef::Decode(entry.ns(), ProbeItem(probe).name().str()))
        markers.insert(ref->marker);
    }
  }
  std::vector<Value> keys;
  keys.reserve(markers.size());
  for (const ObjectKey& marker : markers) keys.emplace_back(marker.ToString());
  return keys;
}

}  // namespace

Listings::Listings(const Executor& clock, std::shared_ptr<Collection> node_probes)
    : clock_(clock),
      node_probes_(std::move(node_probes)),
      proposals_(std::make_shared<Collection>(KindRef{})),
      listed_(node_probes_, {.keys = [](const Value& node_probe,
                                        const Index&) { return MarkersIn(ListedPods(node_probe)); },
                             .projection = Presence,
                             .input = ListedPods}),
      proposed_(proposals_, {.keys = [](const Value& proposal, const Index&) {
                  return std::vector<Value>(std::from_range, Proposal(proposal).markers().keys());
                }}) {}

void Listings::Propose(const ObjectKey& node, const Value& pods) {
  Value markers = Proposal(proposals_->Find(node)).markers();
  for (const Value& marker : MarkersIn(pods)) markers = markers.With(marker.str(), true);
  if (markers.is_null()) return;
  proposals_->Set(node,
                  Proposal::Of(markers, node_probes_->Find(node), clock_.Now() + kLongestWrite));
}

void Listings::Settle(const ObjectKey& node) {
  const Proposal proposal(proposals_->Find(node));
  if (proposal.basis() != node_probes_->Find(node) || proposal.until() <= clock_.Now()) {
    proposals_->Set(node, {});
  }
}

bool Listings::IsListed(const ObjectKey& marker, Reader& reader) {
  return !listed_.Lookup(marker.ToString(), reader).empty();
}

std::optional<Time> Listings::ProposedUntil(const ObjectKey& marker, Reader& reader) {
  Time until = clock_.Now();
  const Time now = until;
  for (const auto& [node, value] : proposed_.Lookup(marker.ToString(), reader)) {
    const Proposal proposal(value);
    if (proposal.basis() == node_probes_->Get(node, reader))
      until = std::max(until, proposal.until());
  }
  return until > now ? std::optional(until) : std::nullopt;
}

}  // namespace kstage::probes
