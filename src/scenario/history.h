#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime/cache.h"

namespace kstage {

// Follows kinds on a connection of its own, and keeps every version of their objects.
class History {
 public:
  struct Version {
    Duration time;  // Since the history began.
    uint64_t serial = 0;
    Value object;  // Null once it is removed.
  };
  using Versions = std::vector<Version>;

  // `on_change` runs in the middle of a change, and may only read.
  History(Executor& executor, Cluster& cluster, std::function<void(const KindRef&)> on_change);

  // Asks again at once for a kind that was not served.
  void Follow(const KindRef& kind);
  // Whether each kind has been listed, or is known to be unavailable.
  bool ready() const;
  // Why the objects of a followed kind are not known; empty if they are.
  std::string ProblemWith(const KindRef& kind) const;

  const std::map<ObjectKey, Versions>& Of(const KindRef& kind) const;
  // For each version of the kind, in order of arrival, the item of Of that it has gone to.
  using Item = std::map<ObjectKey, Versions>::value_type;
  const std::vector<const Item*>& Log(const KindRef& kind) const { return kinds_.at(kind).log; }
  // It grows with each version of anything, and when a kind comes or goes.
  uint64_t serial() const { return serial_; }
  Duration elapsed() const { return executor_.Now() - start_; }

  // Whether this version of the object has arrived, or a later one, or its removal.
  bool HasReached(const KindRef& kind, const Value& object) const;
  // The latest version with this object's UID. It is null after its removal, and before it arrives.
  const Value& Latest(const KindRef& kind, const Value& object) const;

  // Says who wrote a version, for the timeline.
  void Credit(const Value& object, std::string_view author);
  // A line for each of the latest changes of an object.
  std::vector<std::string> Timeline(const Versions& versions) const;

 private:
  struct Kind {
    std::optional<Collection::Listener> collection;
    std::map<ObjectKey, Versions> objects;
    std::vector<const Item*> log;
  };

  Executor& executor_;
  std::function<void(const KindRef&)> on_change_;
  Time start_;
  Discovery discovery_;
  Cache cache_;
  std::map<KindRef, Kind> kinds_;
  uint64_t serial_ = 0;
  // By UID and resourceVersion.
  absl::flat_hash_map<Value, std::string> authors_;
};

}  // namespace kstage
