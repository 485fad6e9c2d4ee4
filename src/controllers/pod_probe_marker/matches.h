#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <memory>
#include <span>

#include "controllers/pod_probe_marker/listings.h"
#include "runtime/index.h"
#include "runtime/runtime.h"
#include "runtime/trigger.h"
#include "value/label_selector.h"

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
  // The items of the markers' `spec.probes`, by "<marker>#<probe>".
  const Value& probes() const { return match_["probes"]; }

 private:
  const Value& match_;
};

// The join of markers, pods and nodes: a collection with an object for each matched pod. It follows
// the cache within each change, so it is never half done. A pod's change costs one look at each
// marker of its namespace, and a change that alters no match wakes nobody.
class Matches {
 public:
  explicit Matches(Runtime& runtime);

  // If the kinds have not all been listed, the reader is woken when they have.
  bool Complete(Reader& reader) { return prerequisites_.Met(reader); }

  // Keyed as the pods are. Read its objects with MatchView.
  const std::shared_ptr<Collection>& collection() const { return matches_; }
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
  // Valid, and not being deleted.
  struct LiveMarker {
    Value uid;
    LabelSelector selector;
    // Null until it has our finalizer.
    Value probes;
  };

  void OnMarker(const ObjectKey& key, const Value& before, const Value& after);
  void OnNode(const ObjectKey& key, const Value& before, const Value& after);
  void RematchAll(const Value& place);
  void Rematch(const ObjectKey& key, const Value& pod);
  Value Match(const Value& pod) const;

  Executor& clock_;
  Counter examined_;
  Prerequisites prerequisites_;
  absl::flat_hash_map<Value, absl::btree_map<ObjectKey, LiveMarker>> live_by_namespace_;
  absl::flat_hash_map<ObjectKey, Time> departed_;
  std::shared_ptr<Collection> matches_;
  Index entries_by_node_;
  Index matches_by_marker_;
  Index markers_by_name_;
  Index pods_by_place_;
  Collection::Listener on_marker_;
  Collection::Listener on_node_;
  Collection::Listener on_pod_;
};

}  // namespace kstage::probes
