#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "controllers/stand_ins/placement.h"
#include "kube/volume.h"
#include "runtime/index.h"
#include "runtime/runtime.h"

namespace kstage::stand_ins {

// What a pod's claims ask of its node.
struct ClaimNeeds {
  bool operator==(const ClaimNeeds&) const = default;

  // Why no node will do, as the real scheduler puts it; or null.
  Value obstacle;
  // For VolumeLimits. Equal for pods whose claims allow the same nodes.
  Value limits;
  // The claims that are not bound until the pod has a node.
  std::vector<Value> waiting;
};

// The nodes that some volumes can be reached from, or can be made for.
class VolumeLimits {
 public:
  explicit VolumeLimits(const Value& limits);

  // Why the node will not do, or nothing.
  std::string_view Against(NodeShape shape) const;

 private:
  struct Limit {
    Value reason;
    // One of them must select the node.
    std::vector<NodeSelector> selectors;
  };

  std::vector<Limit> limits_;
};

// The volumes that were made by hand, for claims to choose from.
class StaticVolumes {
 public:
  explicit StaticVolumes(std::shared_ptr<Collection> volumes);

  // Those that suit the claim, the best first. One that is kept for it comes alone.
  std::vector<Value> For(ClaimView claim, Reader& reader);

 private:
  Index index_;
};

// Reads claims, their volumes and their classes, which must be synced.
class Storage {
 public:
  explicit Storage(Runtime& runtime);

  ClaimNeeds NeedsOf(PodView pod, Reader& reader);

 private:
  void AddBound(ClaimView claim, Reader& reader, ClaimNeeds& needs);
  void AddUnbound(ClaimView claim, Reader& reader, ClaimNeeds& needs);

  std::shared_ptr<Collection> claims_;
  std::shared_ptr<Collection> volumes_;
  std::shared_ptr<Collection> classes_;
  StaticVolumes static_volumes_;
};

}  // namespace kstage::stand_ins
