#pragma once

#include <absl/container/inlined_vector.h>

#include <map>
#include <memory>
#include <string>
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
  std::shared_ptr<Collection> Open(const KindRef& kind, const Need& need);
  std::shared_ptr<Collection> Open(const KindRef& kind) { return Open(kind, {}); }

  // Says how to compute a kind where the cluster has none to list. Call it before opening the kind.
  void Compute(const KindRef& kind, ComputedSourceFactory factory);

  // The open collections that would hold an object of this kind and namespace.
  Entries Covering(const KindRef& kind, std::string_view ns) const;
  std::vector<std::shared_ptr<const Collection>> collections() const;

 private:
  Executor& executor_;
  Cluster& cluster_;
  Discovery& discovery_;
  Random random_;
  Duration poll_interval_;
  std::map<KindRef, std::map<std::string, std::weak_ptr<Entry>>> entries_;
  std::map<KindRef, ComputedSourceFactory> computed_;
};

}  // namespace kstage
