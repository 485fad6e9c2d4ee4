#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/sharded.h"
#include "cluster/cluster.h"
#include "kube/object.h"
#include "runtime/reader.h"
#include "runtime/subset.h"
#include "schema/resource.h"
#include "value/value.h"

namespace kstage {

// The cached objects of one kind. Its source and the replies to our own writes feed it, in any
// order; it never goes back to an older version, and never revives a deleted object. Versions
// that are not numbers have no order, so with those it follows its source alone.
class Collection {
 public:
  enum class State {
    kSyncing,      // Incomplete: absence means nothing yet.
    kSynced,       // Complete, though perhaps behind.
    kUnavailable,  // Empty: the kind is not served, or is forbidden.
  };

  // Both run in the middle of a change, so they may only keep their own books and queue work.
  struct Callbacks {
    // `before` is null for a new object and `after` for a removed one. A namesake with another UID
    // comes as a removal and then an addition.
    std::function<void(const ObjectKey& key, const Value& before, const Value& after)> on_change;
    std::function<void()> on_state;
  };

  // Keeps a collection open, and its callbacks registered.
  class Listener {
   public:
    Listener(std::shared_ptr<Collection> collection, Callbacks callbacks);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

    Collection& operator*() const { return *collection_; }
    Collection* operator->() const { return collection_.get(); }

   private:
    friend class Collection;
    std::shared_ptr<Collection> collection_;
    Callbacks callbacks_;
  };

  explicit Collection(KindRef kind, Subset subset = {})
      : kind_(std::move(kind)), subset_(std::move(subset)) {}

  const KindRef& kind() const { return kind_; }
  const Subset& subset() const { return subset_; }
  State state() const { return state_; }
  bool synced() const { return state_ == State::kSynced; }
  // Why it is unavailable, or else why its source is failing; empty if all is well.
  const std::string& problem() const { return problem_; }
  // Null until discovery has answered.
  const ResourcePtr& resource() const { return resource_; }

  size_t size() const { return objects_.size(); }
  // Null if there is none. Valid until the next change.
  const Value& Find(const ObjectKey& key) const;
  // The same, and subscribes the reader to that name.
  const Value& Get(const ObjectKey& key, Reader& reader);
  // Sorted.
  std::vector<ObjectKey> Keys() const;

  // For the source.
  void set_resource(ResourcePtr resource) { resource_ = std::move(resource); }
  void SetState(State state, std::string problem = "");
  void AddPage(const Page& page);
  // Removes what the list lacks. `listed` has the keys of all its pages.
  void FinishList(std::string_view resource_version, const absl::flat_hash_set<ObjectKey>& listed);
  void AddEvent(const WatchEvent& event);
  // For a source whose objects have no versions. A null object is a removal.
  void Set(const ObjectKey& key, const Value& object);

  // For the writer: what the server has just said about an object.
  void AddReply(const Value& object);
  void AddRemoval(const ObjectKey& key, const Value& uid);

 private:
  // An object that a reply has shown to be gone, while the source may still tell of its past.
  struct Tombstone {
    Value uid;
    uint64_t version = 0;
  };

  // The place of a version in the order of changes; 0 if that is unknown.
  uint64_t Ordinal(std::string_view version) const;
  uint64_t OrdinalOf(const Value& object) const;
  void NoticeVersion(std::string_view version);
  bool IsOutdated(const ObjectKey& key, const Value& object) const;
  void Notify(const ObjectKey& key, const Value& before, const Value& after);

  KindRef kind_;
  Subset subset_;
  ResourcePtr resource_;
  State state_ = State::kSyncing;
  std::string problem_;
  Sharded<absl::flat_hash_map<ObjectKey, Value>> objects_;
  absl::flat_hash_map<ObjectKey, Tombstone> tombstones_;
  // The source has delivered every change up to this version.
  uint64_t source_version_ = 0;
  // False once a version was no number. Others of such a server may look like one by chance.
  bool ordered_ = true;
  std::vector<Listener*> listeners_;
  WaitList readers_by_name_;
};

// A projection for those who care only whether an object is there.
inline Value Presence(const Value& /*object*/) { return true; }

}  // namespace kstage
