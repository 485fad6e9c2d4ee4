#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <list>
#include <optional>
#include <span>

#include "base/result.h"
#include "results/entry.h"
#include "results/lookout.h"
#include "runtime/cache.h"

namespace kstage::results {

// Lists and watches any cluster, and gives a sink what it finds, each change, and a tick every
// second. It outlasts any outage, and says while it is blind.
class WatchFeed {
 public:
  // It takes RecordedKinds, and `more_kinds`.
  WatchFeed(Executor& executor, Cluster& cluster, std::span<const KindRef> more_kinds, Sink sink);
  // It ticks a last time, if it has begun.
  ~WatchFeed();

  // Runs the executor until all is listed, and begins the run then. It fails if nodes, pods or one
  // of `more_kinds` cannot be listed; other kinds are left out with a warning.
  Result<> Begin(const std::function<bool()>& cancelled = [] { return false; });
  // Runs the executor until the changes that are on their way have come, for two seconds at most.
  void Settle();

 private:
  struct Followed {
    bool required = false;
    std::optional<Collection::Listener> collection;
    // The cache forgets a kind that it may no longer list. These are as they were last seen.
    absl::flat_hash_map<ObjectKey, Value> unseen;
  };

  void Follow(const KindRef& kind, bool required);
  void OnChange(Followed& followed, const ObjectKey& key, Value before, const Value& after);
  void OnState(Followed& followed);
  void Tell(Entry entry);
  void Tick();

  Executor& executor_;
  Sink sink_;
  std::optional<Time> start_;
  Time last_change_;
  Lookout lookout_;
  Discovery discovery_;
  Cache cache_;
  std::list<Followed> kinds_;
  Timer timer_;
};

}  // namespace kstage::results
