#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "base/sharded.h"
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
  Time time;
  Stored before;
  Stored after;
};

// What all the objects of a list or a watch have in common, so that others need not be looked at.
struct Interest {
  enum class In { kAll, kNamespace, kName, kNode };

  In in = In::kAll;
  Value value;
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

    Interest interest;
  };

  // The table as it was at one version, kept as what has been overwritten since.
  struct Snapshot {
    uint64_t version = 0;
    Time expiry;
    absl::btree_map<ObjectKey, Stored> overwritten;
  };

  struct Options {
    // A change is kept while it is among this many, and also, up to a bound, for this long.
    size_t history_size = 0;
    Duration history_time{};
    // Whether objects are also filed by `spec.nodeName`.
    bool by_node = false;
  };

  Table(size_t ordinal, Options options) : ordinal_(ordinal), options_(options) {}

  // Orders tables the same way in every run.
  size_t ordinal() const { return ordinal_; }
  bool empty() const { return order_.empty(); }

  // Valid until the next Write.
  const Stored& Find(const ObjectKey& key) const;

  // Removes the object if `after` has none.
  Change Write(const ObjectKey& key, Stored after, uint64_t version, Time now);

  // Visits the objects of `ns` (of all, if it is empty) that follow `after`, until `visit` returns
  // false. With a snapshot, they are the objects of its version. With a node, it may skip those of
  // other nodes.
  void Scan(std::string_view ns, const ObjectKey& after, const Snapshot* snapshot,
            absl::FunctionRef<bool(const ObjectKey&, const Stored&)> visit,
            const Value& node = {}) const;
  std::vector<ObjectKey> Keys(std::string_view ns = "") const;

  // A snapshot lasts five minutes, or until too many newer ones are open. It gives 0 if some
  // changes since that version are forgotten.
  uint64_t OpenSnapshot(uint64_t version, Time now);
  const Snapshot* FindSnapshot(uint64_t id, Time now) const;
  // It lasts no longer than `expiry`.
  void CloseSnapshot(uint64_t id, Time expiry);

  // Tells `watcher` the changes after `version`, past and future. False if some are forgotten.
  bool Watch(uint64_t version, Watcher& watcher);
  void Unwatch(Watcher& watcher);
  void CloseWatches();

  // Forgets the snapshots, and the history up to `version`, which is the present.
  void Compact(uint64_t version);

 private:
  void Discard(std::map<uint64_t, Snapshot>::iterator snapshot);
  void TidySnapshots(Time now);
  void Refile(const ObjectKey& key, const Value& from, const Value& to);
  void Tell(Interest::In in, const Value& value, const Change& change);

  size_t ordinal_;
  Options options_;
  Sharded<absl::flat_hash_map<ObjectKey, Stored>> objects_;
  absl::btree_set<ObjectKey> order_;
  absl::flat_hash_map<Value, absl::btree_set<ObjectKey>> by_node_;
  std::deque<Change> history_;
  uint64_t forgotten_up_to_ = 0;
  std::map<uint64_t, Snapshot> snapshots_;
  uint64_t last_snapshot_ = 0;
  // Of snapshots that are over. Each write frees a little, as all at once could take a second.
  std::vector<absl::btree_map<ObjectKey, Stored>> litter_;
  // By what they are interested in, and its value.
  std::array<absl::flat_hash_map<Value, std::vector<Watcher*>>, 4> watchers_;
  const Stored none_;
};

}  // namespace kstage::embedded
