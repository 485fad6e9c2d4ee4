#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "kube/node.h"
#include "runtime/controller.h"
#include "runtime/inbox.h"

namespace kstage::stand_ins {

// Taints the nodes that are not ready or are unreachable. NoExecute comes to one node of a zone at
// a time, more slowly or not at all if most of the zone is out, and to none if every zone is.
class OutageTaints {
 public:
  explicit OutageTaints(Runtime& runtime);

 private:
  struct Zone {
    // How long after one node the next may be tainted. Nothing for never.
    std::optional<Duration> Pace() const;

    int64_t ready = 0;
    int64_t unready = 0;
    std::optional<Time> last_taint;
  };

  Plan Reconcile(const Visit& visit);
  void Count(NodeView node, int sign);
  // Whether the node may have the NoExecute taint now. If it may later, the plan says when.
  bool MayEvictFrom(NodeView node, bool all_out, Plan& plan);

  Runtime& runtime_;
  std::map<std::string, Zone> zones_;
  // The nodes that are out, with when that was first seen, and those whose taints are yet to go.
  absl::btree_map<ObjectKey, Time> watched_;
  Inbox nodes_;
  Controller controller_;
};

}  // namespace kstage::stand_ins
