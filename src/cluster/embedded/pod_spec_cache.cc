#include "cluster/embedded/pod_spec_cache.h"

#include "kube/pod.h"
#include "schema/normalize.h"

namespace kstage::embedded {

Value PodSpecCache::Complete(const Kind& pod_kind, const Value& spec) {
  constexpr size_t kMostSpecs = 1024;
  const Value& node = PodSpecView(spec).node_name();
  const bool bound = !node.str().empty();
  const Value key = bound ? spec.Without("nodeName") : spec;
  auto found = completed_.find(key);
  if (found == completed_.end()) {
    const Result<Value> pod = schema::Normalize(Value::Object({{"spec", key}}), pod_kind.type);
    if (!pod) return {};
    if (completed_.size() == kMostSpecs) completed_.clear();
    found = completed_.emplace(key, pod_kind.rules->WithDefaults(*pod)["spec"]).first;
  }
  return bound ? found->second.With("nodeName", node) : found->second;
}

}  // namespace kstage::embedded
