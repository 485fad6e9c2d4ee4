#pragma once

#include <absl/container/inlined_vector.h>

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/collection.h"
#include "runtime/source.h"

namespace kstage {

// The collections that all controllers share. Each is followed for as long as someone holds it.
class Cache {
 public:
  struct Need {
    // Only this namespace, rather than all.
    std::string ns;
    Subset subset;
    // In place of `subset`: only what this instance can manage, as told to Narrow.
    bool ours_only = false;
    bool managed_fields = false;
  };
  struct Entry {
    Entry(Cache& cache, const KindRef& kind, const Need& need);

    std::string ns;
    Collection collection;
    Source source;
  };
  using Entries = absl::InlinedVector<std::shared_ptr<Entry>, 2>;

  Cache(Executor& executor, Cluster& cluster, Discovery& discovery, Random random,
        Duration poll_interval);

  // The collection must not outlive the cache.
  std::shared_ptr<Collection> Open(const KindRef& kind, Need need);
  std::shared_ptr<Collection> Open(const KindRef& kind) { return Open(kind, {}); }

  // Says how to compute a kind where the cluster has none to list. Call it before opening the kind.
  void Compute(const KindRef& kind, ComputedSourceFactory factory);

  // Says that this instance manages no objects of a kind but these. Likewise before opening it.
  void Narrow(const KindRef& kind, Subset ours);

  // The open collections of this kind that cover the namespace, those of a subset first.
  Entries Covering(const KindRef& kind, std::string_view ns) const;
  std::vector<std::shared_ptr<const Collection>> collections() const;

 private:
  // Whether it is all of its namespace; the namespace; the subset.
  using Scope = std::tuple<bool, std::string, Subset>;

  Executor& executor_;
  Cluster& cluster_;
  Discovery& discovery_;
  Random random_;
  Duration poll_interval_;
  std::map<KindRef, std::map<Scope, std::weak_ptr<Entry>>> entries_;
  std::map<KindRef, Subset> ours_;
  std::map<KindRef, ComputedSourceFactory> computed_;
};

}  // namespace kstage
