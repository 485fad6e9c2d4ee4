#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "kube/object.h"
#include "value/value.h"

namespace kstage::embedded {

struct Stored {
  Value object;  // Null if there is none.
  // Null until the object's first apply, so that other objects do not pay for it.
  Value managed_fields;

  bool operator==(const Stored&) const = default;

  // The object as a client asks for it. The versions of a kind differ in their name only.
  Value As(std::string_view api_version, bool keep_managed_fields = false) const;
};

struct Change {
  uint64_t version = 0;
  Stored before;
  Stored after;
};

// The objects of one kind in the order of their keys, with their recent changes.
class Table {
 public:
  class Watcher {
   public:
    virtual ~Watcher() = default;
    // May not touch the table.
    virtual void OnChange(const Change& change) = 0;
    // The table has forgotten this watcher.
    virtual void OnClosed() = 0;
  };

  // The table as it was at one version, kept as what has been overwritten since.
  struct Snapshot {
    uint64_t version = 0;
    Time expiry;
    absl::btree_map<ObjectKey, Stored> overwritten;
  };

  Table(size_t ordinal, size_t history_size) : ordinal_(ordinal), history_size_(history_size) {}

  // Orders tables the same way in every run.
  size_t ordinal() const { return ordinal_; }
  bool empty() const { return objects_.empty(); }

  // Valid until the next Write.
  const Stored& Find(const ObjectKey& key) const;

  // Removes the object if `after` has none.
  Change Write(const ObjectKey& key, Stored after, uint64_t version, Time now);

  // Visits the objects of `ns` (of all, if it is empty) that follow `after`, until `visit` returns
  // false. With a snapshot, they are the objects of its version.
  void Scan(std::string_view ns, const ObjectKey& after, const Snapshot* snapshot,
            absl::FunctionRef<bool(const ObjectKey&, const Stored&)> visit) const;
  std::vector<ObjectKey> Keys(std::string_view ns = "") const;

  // A snapshot lasts five minutes, or until too many newer ones are open.
  uint64_t OpenSnapshot(uint64_t version, Time now);
  const Snapshot* FindSnapshot(uint64_t id, Time now) const;
  void CloseSnapshot(uint64_t id) { snapshots_.erase(id); }

  // Tells `watcher` the changes after `version`, past and future. False if some are forgotten.
  bool Watch(uint64_t version, Watcher& watcher);
  void Unwatch(Watcher& watcher) { std::erase(watchers_, &watcher); }
  void CloseWatches();

  // Forgets the snapshots, and the history up to `version`, which is the present.
  void Compact(uint64_t version);

 private:
  size_t ordinal_;
  size_t history_size_;
  absl::flat_hash_map<ObjectKey, Stored> objects_;
  absl::btree_set<ObjectKey> order_;
  std::deque<Change> history_;
  uint64_t forgotten_up_to_ = 0;
  std::map<uint64_t, Snapshot> snapshots_;
  uint64_t last_snapshot_ = 0;
  std::vector<Watcher*> watchers_;
  const Stored none_;
};

}  // namespace kstage::embedded
