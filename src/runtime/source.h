#pragma once

#include <absl/container/flat_hash_set.h>

#include <functional>
#include <memory>
#include <optional>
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
// makes the collection unavailable until that changes. A collection that has been listed outlasts
// a brief refusal, such as that of a server which is starting.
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
  // What has gone wrong since the kind was last followed well. Times are on the steady clock.
  struct Trouble {
    int failures() const { return unanswered + errors; }

    int unanswered = 0;
    int errors = 0;
    // The first error since the server last gave no answer.
    std::optional<Time> erring_since;
    int refused_watches = 0;  // Since a list last failed.
    int brief_watches = 0;
    bool announced = false;
  };

  void Discover();
  void OnDiscovered(const ApiResult<ResourcePtr>& resource);
  void List();
  void ListPage(int limit, const std::string& continue_token);
  void OnPage(bool continued, const ApiResult<Page>& page);
  void StartWatch();
  void OnEvent(const WatchEvent& event);
  void OnWatchEnd(const ApiResult<void>& end);
  void OnWatchRefused(const ApiError& error);
  void NoteSuccess();
  // Reports the error, and comes back to `step` or starts over.
  void Retry(const ApiError& error, void (Source::*step)());
  // Counts the failure, and says how long to wait after it.
  Duration NoteFailure(const ApiError& error);
  bool MakesUnavailable(const ApiError& error) const;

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
  bool watch_had_events_ = false;
  bool polling_announced_ = false;
  Trouble trouble_;
  std::unique_ptr<ComputedSource> computed_;
  Timer timer_;
  Lifetime requests_;
};

}  // namespace kstage
