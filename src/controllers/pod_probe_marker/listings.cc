#include "controllers/pod_probe_marker/listings.h"

#include <absl/container/btree_set.h>

#include <algorithm>

#include "controllers/pod_probe_marker/api.h"

namespace kstage::probes {
namespace {

// An API server gives a request up after a minute.
constexpr Duration kLongestWrite = 90s;

std::vector<Value> MarkersIn(const Value& pods) {
  absl::btree_set<ObjectKey> markers;
  for (const Value& item : pods.items()) {
    const PodEntry entry(item);
    for (const Value& probe : entry.probes()) {
      if (auto ref = ProbeRef::Decode(entry.ns(), probe["name"].str())) markers.insert(ref->marker);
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
      proposals_(std::make_shared<Collection>(KindRef{})),
      listed_(node_probes, {.keys = [](const Value& node_probe,
                                       const Index&) { return MarkersIn(ListedPods(node_probe)); },
                            .projection = [](const Value&) { return true; }}),
      proposed_(proposals_, {.keys =
                                 [](const Value& proposal, const Index&) {
                                   return std::vector<Value>(std::from_range,
                                                             proposal["markers"].keys());
                                 }}),
      // A write names the version that it saw, so by the next one it has landed or never will.
      on_node_probe_(std::move(node_probes),
                     {.on_change = [this](const ObjectKey& node, const Value&, const Value&) {
                       proposals_->Set(node, {});
                     }}) {}

void Listings::Propose(const ObjectKey& node, const Value& pods) {
  Value markers = proposals_->Find(node)["markers"];
  for (const Value& marker : MarkersIn(pods)) markers = markers.With(marker.str(), true);
  if (markers.is_null()) return;
  const Duration until = (clock_.Now() + kLongestWrite).time_since_epoch();
  proposals_->Set(node, Value::Object({{"markers", markers}, {"until", until.count()}}));
}

bool Listings::IsListed(const ObjectKey& marker, Reader& reader) {
  return !listed_.Lookup(marker.ToString(), reader).empty();
}

std::optional<Time> Listings::ProposedUntil(const ObjectKey& marker, Reader& reader) {
  Time until = clock_.Now();
  const Time now = until;
  for (const auto& [node, proposal] : proposed_.Lookup(marker.ToString(), reader))
    until = std::max(until, Time(Duration(proposal["until"].integer())));
  return until > now ? std::optional(until) : std::nullopt;
}

}  // namespace kstage::probes
