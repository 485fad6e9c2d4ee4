#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "runtime/index.h"
#include "runtime/runtime.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// Says how many pods the controller of a pod wants, as its `scale` subresource would. A kind is
// cached from the first question about it.
class OwnerSizes {
 public:
  struct Size {
    // Of the workload. For a ReplicaSet of a Deployment, that is the Deployment.
    Value uid;
    int64_t replicas = 0;
  };

  explicit OwnerSizes(Runtime& runtime) : runtime_(runtime) {}

  // Nothing while a kind is being listed. The reader is woken when the answer may have changed.
  Result<std::optional<Size>> Of(std::string_view ns, OwnerView owner, Reader& reader);

 private:
  struct Followed {
    explicit Followed(const std::shared_ptr<Collection>& objects)
        : objects(objects), listed("the count of a budget's pods", {objects}) {}

    std::shared_ptr<Collection> objects;
    Prerequisites listed;
  };

  Followed& Follow(const KindRef& kind);

  Runtime& runtime_;
  std::map<KindRef, Followed> followed_;
  // By group and kind, where each custom kind that can be scaled keeps its size.
  std::optional<Index> scalable_;
};

}  // namespace kstage::stand_ins
