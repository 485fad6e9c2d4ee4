#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <vector>

#include "kubelet/usage_rule.h"
#include "runtime/runtime.h"

namespace kstage::kubelet {

struct UsageConfig {
  std::vector<UsageRule> rules;
  // The kinds of rule that are also read from the cluster.
  std::vector<KindRef> live_kinds;
};

struct Usage {
  Quantity cpu;
  Quantity memory;

  bool operator==(const Usage&) const = default;
};

// Says what a container uses: by the rules, or by its pod's annotations if there are none.
class UsageRules {
 public:
  UsageRules(Runtime& runtime, const UsageConfig& config, const std::function<void()>& on_state);

  bool syncing() const;
  // Takes in the rules that have changed in the cluster, and says whether any may have.
  bool Refresh();
  // Whether a usage may change although the pod and the rules do not.
  bool varies() const { return varies_; }

  // An error is logged at a limited rate, and gives zero.
  Usage Of(const UsageSubject& subject);
  Quantity Of(const UsageSubject& subject, std::string_view resource) {
    return Amount(resource, ItemFor(subject), subject);
  }

 private:
  void Add(const UsageRule& rule);
  const UsageRule::Item* ItemFor(const UsageSubject& subject) const;
  Quantity Amount(std::string_view resource, const UsageRule::Item* item,
                  const UsageSubject& subject);

  const UsageConfig& config_;
  std::deque<Collection::Listener> collections_;
  bool stale_ = true;
  bool varies_ = false;
  // By the object that it was compiled from; null if that is invalid.
  absl::flat_hash_map<Value, std::shared_ptr<const UsageRule>> live_;
  absl::flat_hash_map<ObjectKey, const UsageRule*> by_pod_;
  std::vector<const UsageRule*> general_;
  Time next_log_ = Time::min();
};

}  // namespace kstage::kubelet
