#pragma once

#include <absl/container/flat_hash_set.h>

#include <functional>
#include <memory>
#include <string>

#include "base/executor.h"
#include "base/random.h"
#include "cluster/client/discovery.h"
#include "cluster/cluster.h"
#include "runtime/collection.h"

namespace kstage {

// Fills a collection with objects that no cluster holds, for as long as it lives.
class ComputedSource {
 public:
  virtual ~ComputedSource() = default;
};
using ComputedSourceFactory = std::function<std::unique_ptr<ComputedSource>(Collection&)>;

// Keeps a collection up to date from the cluster: a paged list, then a watch that it resumes, or
// polling where there is no watch. It never gives up: a kind that is not served or is forbidden
// makes the collection unavailable until that changes.
class Source {
 public:
  struct Options {
    std::string ns;
    bool keep_managed_fields = false;
    Duration poll_interval;
    // If given, it stands in while the cluster has no such resource to list.
    ComputedSourceFactory computed;
  };

  Source(Executor& executor, Cluster& cluster, Discovery& discovery, Random random,
         Collection& collection, Options options);

  bool keeps_managed_fields() const { return query_.keep_managed_fields; }
  // Lists again if they were dropped so far.
  void KeepManagedFields();

 private:
  void Discover();
  void OnDiscovered(const ApiResult<ResourcePtr>& resource);
  void List();
  void ListPage(const std::string& continue_token);
  void OnPage(const ApiResult<Page>& page);
  void StartWatch();
  void OnWatchEnd(const ApiResult<void>& end);
  // Reports the error, and comes back to `step` or starts over.
  void Retry(const ApiError& error, void (Source::*step)());

  Executor& executor_;
  Cluster& cluster_;
  Discovery& discovery_;
  Random random_;
  Collection& collection_;
  Options options_;
  Query query_;

  absl::flat_hash_set<ObjectKey> listed_;
  std::string resource_version_;
  std::unique_ptr<Watch> watch_;
  Time watch_start_;
  bool watch_refused_ = false;
  int failures_ = 0;
  std::unique_ptr<ComputedSource> computed_;
  Timer timer_;
  Lifetime requests_;
};

}  // namespace kstage
