#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <memory>

#include "kubelet/options.h"
#include "runtime/collection.h"

namespace kstage::kubelet {

// Remembers the selected nodes that have been deleted, for as long as they have pods.
class LostNodes {
 public:
  LostNodes(std::shared_ptr<Collection> nodes, std::shared_ptr<Collection> pods,
            const Options& options);

  // Whether the pod's node is gone, and was one of the selected.
  bool HadPod(const Value& pod) const;

 private:
  void OnNodeChange(const ObjectKey& key, const Value& before, const Value& after);
  void ForgetThoseWithoutPods();

  const Options& options_;
  std::shared_ptr<Collection> pods_;
  absl::flat_hash_set<Value> names_;
  size_t forget_at_ = 0;
  Collection::Listener nodes_;
};

}  // namespace kstage::kubelet
