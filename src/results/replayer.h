#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "cluster/client/batch.h"
#include "kube/pod.h"
#include "results/demand.h"
#include "results/outbox.h"
#include "runtime/cache.h"

namespace kstage::results {

// Plays a demand on a cluster while the executor runs. Its clock starts once the namespaces and
// accounts are there. It changes and deletes only what it has created.
class Replayer {
 public:
  Replayer(Executor& executor, Cluster& cluster, Demand demand);

  bool started() const { return start_.has_value(); }
  // Whether every step that is due has had its answer.
  bool idle() const { return outbox_.open() == 0; }
  int64_t played() const { return played_; }

  // Logs in what the replay has differed from the run so far. Fails if any step did.
  Result<> Conclude() const;

 private:
  struct Fated {
    Value fate;
    Value sent;  // The annotations that were last asked for.
  };

  void Provide(const KindRef& kind, const std::vector<ObjectKey>& keys,
               const std::function<void()>& then);
  void StartWhenReady();
  void Advance();
  void PlayFirstOf(const Value& name);
  void OnAnswer(const Demand::Step& step, const Value& name, const ApiResult<Value>& answer);
  void Expect(const Demand::Object& object, bool expected);
  void OnPod(PodView before, PodView after);
  void Steer(PodView pod, Fated& fated);

  Executor& executor_;
  Demand demand_;
  Outbox outbox_;
  bool provided_ = false;
  std::optional<Time> start_;
  size_t next_ = 0;
  // The steps that are due, by the name of their object. The first of each is on its way.
  absl::flat_hash_map<Value, std::list<const Demand::Step*>> due_;
  std::vector<Value> uids_;  // For each object; null unless it was created.
  std::vector<bool> created_;
  absl::flat_hash_set<Value> deleted_;

  // The fates that no pod has got yet, by family and place.
  absl::flat_hash_map<Value, std::list<Value>> fates_;
  absl::flat_hash_map<Value, Fated> fated_;
  Discovery discovery_;
  Cache cache_;
  std::optional<Collection::Listener> pods_;

  int64_t played_ = 0;
  std::vector<std::string> left_alone_;
  Duration longest_delay_{};
  Failures failures_;
  Timer timer_;
};

// Fails if the cluster has a node that a real kubelet may run.
Result<> RefuseRealNodes(Session& session);

}  // namespace kstage::results
