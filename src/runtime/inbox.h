#pragma once

#include <absl/container/flat_hash_set.h>

#include <functional>
#include <memory>
#include <vector>

#include "runtime/collection.h"
#include "runtime/reader.h"

namespace kstage {

// What has changed in a collection since it was last asked. It is for a reconciler that keeps books
// on a whole kind, and must not pass over all of it at each turn.
class Inbox {
 public:
  // `before` is null for a new object and `after` for a removed one. A namesake with another UID
  // comes as a removal and then an addition.
  struct Item {
    ObjectKey key;
    Value before;
    Value after;
  };
  using Filter = std::function<bool(const Value& before, const Value& after)>;

  // With a filter, only the changes that pass it count.
  explicit Inbox(std::shared_ptr<Collection> collection, Filter matters = nullptr);

  // Counts each object that is there now as new.
  void AddAll();
  // The objects as they were and as they are, in the order of their first changes. The reader is
  // woken by the next change.
  std::vector<Item> Take(Reader& reader);

  const Collection* operator->() const { return &*collection_; }
  const Collection& operator*() const { return *collection_; }

 private:
  void Add(const ObjectKey& key, const Value& before);

  std::vector<Item> items_;
  absl::flat_hash_set<ObjectKey> keys_;
  WaitList readers_;
  Collection::Listener collection_;
};

}  // namespace kstage
