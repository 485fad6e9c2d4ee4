#include "kubelet/lost_nodes.h"

#include <utility>

#include "kube/pod.h"

namespace kstage::kubelet {

LostNodes::LostNodes(std::shared_ptr<Collection> nodes, std::shared_ptr<Collection> pods,
                     const Options& options)
    : options_(options),
      pods_(std::move(pods)),
      nodes_(std::move(nodes), {.on_change = std::bind_front(&LostNodes::OnNodeChange, this)}) {}

bool LostNodes::HadPod(const Value& pod) const {
  const PodView view(pod);
  const Value& name = view.node_name();
  if (options_.no_nodes || name.str().empty()) return false;
  if (!nodes_->synced() || !nodes_->Find({"", name.str()}).is_null()) return false;
  if (names_.contains(name)) return true;
  // It may have gone before we started. A pod that has run shows that there was such a node.
  const bool has_run = view.status().has("startTime") || !view.ip().empty();
  return has_run && options_.node_selectors.empty() &&
         (options_.single_node.empty() || options_.single_node == name.str());
}

void LostNodes::OnNodeChange(const ObjectKey& key, const Value& before, const Value& after) {
  if (before.is_null()) names_.erase(key.name);
  if (!after.is_null() || !options_.Selects(before)) return;
  if (names_.size() >= forget_at_ && pods_->synced()) ForgetThoseWithoutPods();
  names_.insert(key.name);
}

// It takes a pass over all pods, so it is done once for many nodes.
void LostNodes::ForgetThoseWithoutPods() {
  constexpr size_t kBatch = 1024;
  absl::flat_hash_set<Value> kept;
  if (!names_.empty()) {
    for (const ObjectKey& key : pods_->Keys()) {
      const Value& node = PodView(pods_->Find(key)).node_name();
      if (names_.contains(node)) kept.insert(node);
    }
  }
  names_ = std::move(kept);
  forget_at_ = 2 * names_.size() + kBatch;
}

}  // namespace kstage::kubelet
