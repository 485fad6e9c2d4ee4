#pragma once

#include <absl/container/node_hash_map.h>

#include <functional>
#include <memory>
#include <utility>

#include "runtime/collection.h"
#include "runtime/reader.h"

namespace kstage {

// An index that keeps running totals under each key, so that a change to one object does not cost a
// pass over the others. A `Group` has `empty()`, and `Update(before, after)`, where `before` is
// null for an object that joins and `after` for one that leaves.
template <typename Group>
class Totals {
 public:
  Totals(std::shared_ptr<Collection> collection, std::function<Value(const Value& object)> key_of)
      : key_of_(std::move(key_of)),
        collection_(std::move(collection), {.on_change = std::bind_front(&Totals::Refile, this)}) {
    for (const ObjectKey& name : collection_->Keys()) Refile(name, {}, collection_->Find(name));
  }

  // The reader is woken when an object joins, changes or leaves. Valid until then.
  const Group& Lookup(const Value& key, Reader& reader) {
    readers_.Add(key, reader);
    const auto found = groups_.find(key);
    return found == groups_.end() ? none_ : found->second;
  }

 private:
  void Refile(const ObjectKey& /*name*/, const Value& before, const Value& after) {
    if (!before.is_null() && !after.is_null() && key_of_(before) != key_of_(after)) {
      Update(before, {});
      return Update({}, after);
    }
    Update(before, after);
  }

  void Update(const Value& before, const Value& after) {
    const Value& object = after.is_null() ? before : after;
    const Value key = key_of_(object);
    Group& group = groups_[key];
    group.Update(before, after);
    if (group.empty()) groups_.erase(key);
    readers_.Wake(key, object);
  }

  std::function<Value(const Value&)> key_of_;
  absl::node_hash_map<Value, Group> groups_;
  Group none_;
  WaitList readers_;
  Collection::Listener collection_;
};

}  // namespace kstage
