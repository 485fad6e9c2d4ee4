#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>

#include "kubelet/address_blocks.h"

namespace kstage::kubelet {

// The blocks of an instance that sees the pods of one node alone. As it cannot tell which addresses
// others have, it takes only blocks that never had a Lease, and they are the node's while that
// lasts.
class NodeBlocks final : public AddressBlocks {
 public:
  NodeBlocks(Runtime& runtime, const Options& options, std::shared_ptr<Collection> nodes);

 private:
  bool IsOurs(const Value& lease) const override;
  Plan Claim(size_t addresses, Reader& reader) override;
  void AdoptEarlierClaims();
  IpAddress Choose();
  Write LeaseFor(IpAddress block) const;
  void OnClaimed(IpAddress block, const PlanResult& result);

  std::shared_ptr<Collection> nodes_;
  ObjectKey node_;
  Value cidr_start_;
  Random random_;
  // Blocks that turned out to have a Lease, such as a borrower's, which we do not follow.
  absl::flat_hash_set<IpAddress> foreign_;
  int conflicts_ = 0;
  bool failed_ = false;
  bool warned_ = false;
};

}  // namespace kstage::kubelet
