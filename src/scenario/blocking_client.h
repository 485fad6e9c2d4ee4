#pragma once

#include <string>
#include <vector>

#include "base/executor.h"
#include "base/result.h"
#include "cluster/cluster.h"
#include "kube/object.h"
#include "runtime/discovery.h"

namespace kstage {

// Plays the user of a cluster, real or embedded. Each call runs the executor until it is answered,
// so it must not be made from a task. A namespace is dropped for a kind that has none, and defaults
// to "default" for one that has.
class BlockingClient {
 public:
  BlockingClient(Executor& executor, Cluster& cluster)
      : executor_(executor), cluster_(cluster), discovery_(cluster) {}

  ApiResult<ResourcePtr> Resolve(const KindRef& kind);

  // Null if there is none.
  ApiResult<Value> Get(const KindRef& kind, const ObjectKey& key);
  // In all namespaces, if `ns` is empty.
  ApiResult<std::vector<Value>> List(const KindRef& kind, const std::string& ns = "",
                                     const std::string& label_selector = "");

  // Creates the object or merges it into its namesake, and then writes its status if it has one.
  ApiResult<Value> Apply(const Value& manifest);
  ApiResult<Value> Patch(const KindRef& kind, const ObjectKey& key, const Value& patch,
                         PatchType type = PatchType::kMerge, const std::string& subresource = "");
  // `options` are DeleteOptions, or null. It does not wait for the object to go.
  ApiResult<Value> Delete(const KindRef& kind, const ObjectKey& key, const Value& options = {});

 private:
  template <typename T>
  ApiResult<T> Await(const std::function<void(Reply<T>)>& start);
  ApiResult<Value> Send(const KindRef& kind, const ObjectKey& key, Request request);

  Executor& executor_;
  Cluster& cluster_;
  Discovery discovery_;
};

}  // namespace kstage
