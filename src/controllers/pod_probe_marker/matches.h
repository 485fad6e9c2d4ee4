#pragma once

#include <memory>

#include "controllers/pod_probe_marker/api.h"
#include "controllers/pod_probe_marker/entry_index.h"
#include "controllers/pod_probe_marker/listings.h"
#include "runtime/derived.h"
#include "runtime/index.h"
#include "runtime/runtime.h"
#include "runtime/trigger.h"

namespace kstage::probes {

// What the markers want of one pod.
class MatchView {
 public:
  explicit MatchView(const Value& match) : match_(match) {}

  const Value& uid() const { return match_["uid"]; }
  const Value& node() const { return match_["node"]; }
  bool serverless() const { return match_["serverless"].boolean(); }
  // The pod's item in its NodePodProbe; null if it has nothing to list there.
  const Value& entry() const { return match_["entry"]; }
  // The UIDs of the markers that select it.
  const Value& markers() const { return match_["markers"]; }
  // The items of the markers' `spec.probes`, by "<marker>#<probe>".
  const Value& probes() const { return match_["probes"]; }

 private:
  const Value& match_;
};

// The join of markers, pods and nodes: a collection with an object for each matched pod. A pod is
// held only against the markers that are filed under one of its labels, or under none.
class Matches {
 public:
  explicit Matches(Runtime& runtime);

  // If the kinds have not all been listed, the reader is woken when they have.
  bool Complete(Reader& reader) { return prerequisites_.Met(reader); }

  // Keyed as the pods are. Read its objects with MatchView.
  const std::shared_ptr<Collection>& collection() const { return matches_.collection(); }
  // Each pod's MatchView::entry.
  const Index::Bucket& EntriesOn(const Value& node_name, Reader& reader);
  size_t CountPods(const Value& marker, Reader& reader);
  // Whether the entries under this marker's name are ours to write and to remove: it exists, or has
  // just gone, while a write on its behalf may still land.
  bool Governs(const ObjectKey& marker, Reader& reader);

  const std::shared_ptr<Collection> markers;
  const std::shared_ptr<Collection> node_probes;
  const std::shared_ptr<Collection> nodes;
  const std::shared_ptr<Collection> pods;
  Listings listings;

 private:
  Derived::Entry Match(const Value& object, const Visit& visit);
  bool Selects(const ObjectKey& name, MarkerView marker, PodView pod, bool serverless,
               Reader& reader);

  Counter examined_;
  Prerequisites prerequisites_;
  // True for a marker that exists, and false for one that has just gone.
  Derived governing_;
  // The markers that are valid and not being deleted, with only what a match needs of them.
  Derived live_;
  Index live_by_label_;
  Index serverless_by_node_;
  // The items of the NodePodProbes' lists, by node and pod.
  EntryIndex listed_;
  Derived matches_;
  Index entries_by_node_;
  Index matches_by_marker_;
};

}  // namespace kstage::probes
