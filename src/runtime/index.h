#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "base/sharded.h"
#include "runtime/collection.h"
#include "runtime/reader.h"

namespace kstage {

// Finds cached objects by key. A lookup subscribes its reader: it is woken when an object enters,
// changes under or leaves that key, even if the lookup found nothing.
class Index {
 public:
  struct Definition {
    // The keys to file an object under. Called once for each version of it. Where there is a
    // choice, the index tells which keys are crowded.
    std::function<std::vector<Value>(const Value& object, const Index& index)> keys;
    // If given, the index holds this in place of the object, and readers sleep through changes that
    // leave it the same. A constant makes an index that only counts.
    std::function<Value(const Value& object)> projection;
    // In place of both, for an object that holds something different under each of its keys, which
    // must differ.
    std::function<std::vector<std::pair<Value, Value>>(const Value& object)> parts;
    // If given, the above are said to read only this of the object.
    std::function<Value(const Value& object)> input;
  };
  using Bucket = absl::btree_map<ObjectKey, Value>;

  Index(std::shared_ptr<Collection> collection, Definition definition);

  // Valid until the reconciler returns.
  const Bucket& Lookup(const Value& key, Reader& reader);
  // Whether anything is under the key. The reader sleeps until that changes.
  bool Has(const Value& key, Reader& reader);

  // For choosing among keys. These do not subscribe.
  size_t CountObjects(const Value& key) const;
  size_t CountReaders(const Value& key) const { return readers_.CountAt(key); }

 private:
  void Refile(const ObjectKey& name, const Value& before, const Value& after);

  Definition definition_;
  absl::flat_hash_map<Value, Bucket> buckets_;
  // Each filed object's keys, as an array.
  Sharded<absl::flat_hash_map<ObjectKey, Value>> keys_of_;
  WaitList readers_;
  WaitList readers_of_presence_;
  Collection::Listener collection_;
};

}  // namespace kstage
