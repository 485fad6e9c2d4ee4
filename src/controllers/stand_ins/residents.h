#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/index.h"
#include "runtime/runtime.h"
#include "runtime/trigger.h"

namespace kstage::stand_ins {

// The pods of each node. They are cached from the first question.
class Residents {
 public:
  explicit Residents(Runtime& runtime) : runtime_(runtime) {}

  // By name; none while pods are being listed. The reader is woken when a pod comes or goes, starts
  // to terminate, or gets other tolerations.
  std::vector<Value> Of(const Value& node_name, Reader& reader);

 private:
  struct Books {
    explicit Books(const std::shared_ptr<Collection>& pods);

    std::shared_ptr<Collection> pods;
    Prerequisites listed;
    Index by_node;
  };

  Runtime& runtime_;
  std::optional<Books> books_;
};

}  // namespace kstage::stand_ins
