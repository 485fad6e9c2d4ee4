#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "kubelet/options.h"
#include "runtime/controller.h"

namespace kstage::kubelet {

// Shares `--cidr` among instances. Each hands out addresses only from blocks of 64 whose Leases it
// holds, and takes those when it runs short. It uses a block for half of the Lease's time, so that
// its pods have reached the next holder's cache before that one looks for free addresses.
class AddressBlocks {
 public:
  AddressBlocks(Runtime& runtime, const Options& options);

  // To be told of every address that a pod has or is promised, in any block.
  void SetTaken(IpAddress address, bool taken);

  bool Holds(IpAddress address) const;
  // The lowest in our blocks. If there is none, more blocks are claimed, and the reader is woken.
  std::optional<IpAddress> FindFree(Reader& reader);

 private:
  Plan Reconcile(const Visit& visit);
  std::optional<IpAddress> LowestFree();
  std::vector<IpAddress> Choose(size_t addresses, Reader& reader);
  uint64_t FreeIn(IpAddress block) const;

  Runtime& runtime_;
  Cidr range_;
  Value identity_;
  // Blocks go by their first address. A bit for each address.
  absl::flat_hash_map<IpAddress, uint64_t> taken_;
  // Those that we have asked for, and whose time is not known to be over.
  absl::btree_map<IpAddress, ObjectKey> claimed_;
  WaitList waiting_;
  bool short_ = false;
  Controller controller_;
  Collection::Listener leases_;
};

}  // namespace kstage::kubelet
