#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <deque>

#include "base/executor.h"
#include "cluster/embedded/api_server.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

// Deletes objects whose owners are gone, and serves the orphan and foreground finalizers. It acts
// in a task of its own, at the same instant as the change.
class GarbageCollector {
 public:
  GarbageCollector(Executor& executor, Store& store, ApiServer& server);

  // The object's owners count as alive, though absent, until one is seen to be removed.
  void PresumeOwnersExist(const Value& object);

 private:
  struct Place {
    Table* table = nullptr;
    ObjectKey key;

    // A copy, as the writes that follow may move what the table holds.
    Value object() const { return table->Find(key).object; }
    bool operator<(const Place& other) const {
      return table == other.table ? key < other.key : table->ordinal() < other.table->ordinal();
    }
  };
  struct Family {
    absl::btree_set<Place> dependents;
    size_t blocking = 0;  // How many references have blockOwnerDeletion.
    bool presumed = false;
  };
  enum class OwnerState { kAlive, kWaiting, kGone };

  void OnChange(const Place& place, const Value& before, const Value& after);
  void Relink(const Place& place, const Value& before, const Value& after);
  void Enqueue(Place place);
  void Work();
  void EnqueueDependents(const Value& uid);

  void Examine(const Place& place);
  void FinishDeletion(const Place& place, const Value& object);
  void CollectIfAbandoned(const Place& place, const Value& object);
  // No table if the owner is absent.
  Place FindOwner(const Place& dependent, const Value& reference);
  OwnerState StateOf(const Place& dependent, const Value& reference);

  Executor& executor_;
  Store& store_;
  ApiServer& server_;
  absl::flat_hash_map<Value, Family> families_;  // By the owner's uid.
  std::deque<Place> queue_;
  Lifetime lifetime_;
};

}  // namespace kstage::embedded
