#pragma once

#include <vector>

#include "kubelet/address_blocks.h"

namespace kstage::kubelet {

// The blocks of an instance that sees all pods. It uses a block for half of the Lease's time, so
// that its pods have reached the next holder's cache before that one looks for free addresses.
class BorrowedBlocks final : public AddressBlocks {
 public:
  BorrowedBlocks(Runtime& runtime, const Options& options);

 private:
  bool IsOurs(const Value& lease) const override;
  Plan Claim(size_t addresses, Reader& reader) override;
  std::vector<IpAddress> Choose(size_t addresses, Reader& reader);

  Value identity_;
};

}  // namespace kstage::kubelet
