#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <string>
#include <vector>

#include "kubelet/usage_rules.h"
#include "runtime/index.h"

namespace kstage::kubelet {
class Kubelet;
}

namespace kstage::endpoint {

// What managed nodes and their pods use. It computes only when it is asked.
class Meter {
 public:
  // A node with all its pods, a pod with all its regular containers, or one container.
  struct Scope {
    Value node;
    Value pod;
    Value container;
  };

  // All three must outlive it.
  Meter(Runtime& runtime, kubelet::Kubelet& kubelet, const kubelet::UsageConfig& usage);

  // Whether a first list that it needs is under way.
  bool syncing() const;
  // Takes in changes of the rules. Fails while something that it needs is not listed.
  Result<> Refresh();

  Time Now() const { return runtime_.executor().Now(); }
  Random& random() { return random_; }

  // Null unless it is managed.
  const Value& Node(const Value& name);
  std::vector<Value> Nodes();
  // Valid until the cache changes.
  const Index::Bucket& PodsOn(const Value& node);
  const Index::Bucket& Pods();

  Quantity Usage(const Scope& scope, std::string_view resource);
  // It starts at 0, and each call adds the present usage for the time since the one before.
  double CumulativeUsage(const Scope& scope, std::string_view resource);
  // The containers of the node's pods at the first call, and of those that have come since.
  int64_t StartedContainers(const Value& node);

 private:
  struct Integral {
    double total = 0;
    Time until;
  };
  // What is remembered of a node or a pod, for as long as that exists.
  struct Account {
    std::map<std::pair<std::string, std::string>, Integral> integrals;  // By container, resource.
    std::optional<int64_t> started_containers;
  };

  void OnChange(const ObjectKey& key, const Value& before, const Value& after);

  Runtime& runtime_;
  kubelet::Kubelet& kubelet_;
  kubelet::UsageRules rules_;
  Random random_;
  absl::flat_hash_map<ObjectKey, Account> accounts_;
  Collection::Listener nodes_;
  Collection::Listener pods_;
  Index index_;
};

}  // namespace kstage::endpoint
