#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <deque>
#include <map>

#include "base/executor.h"
#include "cluster/cluster.h"
#include "scenario/ledger.h"

namespace kstage {

// A cluster as one run of a Scenario sees it. Foreign objects are left out of every answer, a write
// to one gets 403, and what is created goes in the ledger.
class Fence final : public Cluster {
 public:
  Fence(Executor& executor, Cluster& cluster, Ledger& ledger,
        Ledger::Sight sight = Ledger::Sight::kWithinReach)
      : executor_(executor), cluster_(&cluster), ledger_(ledger), sight_(sight) {}

  // No watch may be open.
  void Reconnect(Cluster& cluster) { cluster_ = &cluster; }

  // Keeps back what lists and watches bring, until Release.
  void Hold() { held_ = true; }
  void Release();
  // Watches will pass over the versions of this object before this one.
  void SkipPastOf(const Value& object);

  // How many writes to the kind, in any of its versions, have been sent.
  int64_t writes(const KindRef& kind) const;

  void ListApiVersions(Reply<std::vector<std::string>> reply) override;
  void Discover(const std::string& api_version, Reply<std::vector<Resource>> reply) override;
  void List(const Query& query, int limit, const std::string& continue_token,
            Reply<Page> reply) override;
  std::unique_ptr<Watch> StartWatch(const Query& query, const std::string& resource_version,
                                    std::move_only_function<void(const WatchEvent&)> on_event,
                                    Reply<void> on_end) override;
  void Send(Request request, Reply<Value> reply) override;

 private:
  void Deliver(Task task);
  bool IsSkipped(const Value& object) const;
  void Get(Request request, Reply<Value> reply);
  void Create(Request request, Reply<Value> reply);
  void Change(Request request, Reply<Value> reply);
  void LookThenChange(Request request, Reply<Value> reply);

  Executor& executor_;
  Cluster* cluster_;
  Ledger& ledger_;
  Ledger::Sight sight_;
  bool held_ = false;
  std::deque<Task> kept_back_;
  absl::flat_hash_map<Value, uint64_t> first_versions_;
  std::map<KindRef, int64_t> writes_;
  Lifetime lifetime_;
};

// An object's resourceVersion as a number, or 0.
uint64_t VersionNumber(const Value& object);

}  // namespace kstage
