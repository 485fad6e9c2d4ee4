#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <vector>

#include "kubelet/usage_rules.h"
#include "runtime/source.h"

namespace kstage::kubelet {

inline const KindRef kPodMetrics{"metrics.k8s.io/v1beta1", "PodMetrics"};
inline const KindRef kNodeMetrics{"metrics.k8s.io/v1beta1", "NodeMetrics"};
inline const KindRef kMetricValue{"custom.metrics.k8s.io/v1beta2", "MetricValue"};

// Computes the metrics kinds for the running containers of managed pods, each poll interval.
// Usage that cannot have changed is not sampled again, and an unchanged sample is no event. A
// sample goes the moment that its container does.
class UsageSampler : public std::enable_shared_from_this<UsageSampler> {
 public:
  // `manages` is asked about nodes.
  UsageSampler(Runtime& runtime, const UsageConfig& config,
               std::function<bool(const Value&)> manages);

  // Fills the collection, which is of one of the three kinds, for as long as the result lives.
  std::unique_ptr<ComputedSource> Feed(Collection& collection);

 private:
  class Subscription;
  struct ContainerSample {
    Value name;
    Value run;  // Tells a restarted container from its predecessor.
    Usage usage;

    bool operator==(const ContainerSample&) const = default;
  };
  struct PodSample {
    Value node;
    std::vector<ContainerSample> containers;

    bool operator==(const PodSample&) const = default;
  };

  void PollSoon();
  void Poll();
  // Says whether the nodes that are managed are other ones than at the last call.
  bool UpdateManagedNodes();
  PodSample Measure(const Value& pod);
  void OnPodChange(const ObjectKey& key, const Value& pod);
  void Store(const ObjectKey& key, PodSample sample);
  void PublishPod(Collection& feed, const ObjectKey& key) const;
  void PublishNode(Collection& feed, const Value& name) const;

  Runtime& runtime_;
  std::function<bool(const Value&)> manages_;
  UsageRules rules_;
  std::vector<Collection*> feeds_;
  absl::flat_hash_map<ObjectKey, PodSample> samples_;
  absl::flat_hash_map<Value, Usage> totals_;  // By node name.
  // What the next poll has to look at.
  bool all_changed_ = true;
  absl::btree_set<ObjectKey> changed_pods_;
  absl::btree_set<ObjectKey> changed_nodes_;
  std::vector<ObjectKey> managed_nodes_;
  Timer timer_;
  Collection::Listener nodes_;
  Collection::Listener pods_;
};

}  // namespace kstage::kubelet
