#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <deque>

#include "base/executor.h"
#include "cluster/embedded/api_server.h"
#include "cluster/embedded/store.h"

namespace kstage::embedded {

// Deletes what is in a namespace or of a CRD's kind when that is deleted, and lets it go once it is
// empty. It acts in a task of its own, at the same instant as the change.
class ContentSweeper {
 public:
  // Without `namespaces`, those are left to a controller manager.
  ContentSweeper(Executor& executor, Store& store, ApiServer& server, bool namespaces);

 private:
  void OnChange(Table& table, const ObjectKey& key, const Change& change);
  void SweepNamespace(const ObjectKey& key);
  void SweepCrd(const ObjectKey& key);
  // Then `finish` runs.
  void DeleteAll(std::deque<std::pair<Table*, ObjectKey>> doomed, std::string_view propagation,
                 Task finish);
  void Later(void (ContentSweeper::*sweep)(const ObjectKey&), ObjectKey key);

  Executor& executor_;
  Store& store_;
  ApiServer& server_;
  bool namespaces_;
  absl::flat_hash_map<Value, size_t> population_;  // By namespace; no entry for an empty one.
  Lifetime lifetime_;
};

}  // namespace kstage::embedded
