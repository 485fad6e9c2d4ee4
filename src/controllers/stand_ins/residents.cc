#include "controllers/stand_ins/residents.h"

#include "kube/pod.h"

namespace kstage::stand_ins {
namespace {

std::vector<Value> NodeKey(const Value& pod, const Index& /*index*/) {
  const Value& node = PodView(pod).node_name();
  return node.is_null() ? std::vector<Value>() : std::vector{node};
}

Value Tenure(const Value& object) {
  const PodView pod(object);
  return Value::Array({pod.uid(), pod.terminating(), pod.pod_spec().tolerations()});
}

}  // namespace

Residents::Books::Books(const std::shared_ptr<Collection>& pods)
    : pods(pods),
      listed("the care of a lost node's pods", {pods}),
      by_node(pods, {.keys = NodeKey, .projection = Tenure}) {}

std::vector<Value> Residents::Of(const Value& node_name, Reader& reader) {
  if (!books_) books_.emplace(runtime_.cache().Open(kPod));
  std::vector<Value> pods;
  if (!books_->listed.Met(reader)) return pods;
  for (const auto& [key, tenure] : books_->by_node.Lookup(node_name, reader))
    pods.push_back(books_->pods->Find(key));
  return pods;
}

}  // namespace kstage::stand_ins
