#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <optional>

#include "kubelet/options.h"
#include "runtime/controller.h"

namespace kstage::kubelet {

// Shares `--cidr` among instances. Each hands out addresses only from blocks of 64 whose Leases it
// holds, and takes those when it runs short. On what terms is up to the subclass.
class AddressBlocks {
 public:
  enum class Use { kNone, kByEndedPods, kByLivePod };

  virtual ~AddressBlocks() = default;

  // To be told of every address that a pod has or is promised, in any block.
  void SetUse(IpAddress address, Use use);

  bool Holds(IpAddress address) const;
  // The lowest in our blocks. If there is none, more blocks are claimed, and the reader is woken.
  std::optional<IpAddress> FindFree(Reader& reader);

 protected:
  static constexpr int kBlockSize = 64;

  // It sees the Leases of `subset`.
  AddressBlocks(Runtime& runtime, const Options& options, Subset subset);

  // Blocks go by their first address.
  static IpAddress BlockOf(IpAddress address) { return address & ~IpAddress(kBlockSize - 1); }
  static ObjectKey LeaseOf(IpAddress block);
  // A bit for each address that is in no greater use than this.
  uint64_t FreeIn(IpAddress block, Use tolerated) const;

  // Whether the Lease, which may be null, lets us use its block now.
  virtual bool IsOurs(const Value& lease) const = 0;
  // Asks for blocks with about this many addresses, and adds them to `claimed_`.
  virtual Plan Claim(size_t addresses, Reader& reader) = 0;
  // Wakes those who wait, if there is an address for them.
  bool Relieve();

  Runtime& runtime_;
  Cidr range_;
  // The blocks that we have asked for, and are not known to have lost.
  absl::btree_map<IpAddress, ObjectKey> claimed_;
  // Whether an ended pod's address is given out when our blocks have no other.
  bool reusing_ = false;
  Collection::Listener leases_;

 private:
  struct Bits {
    uint64_t used = 0;
    uint64_t live = 0;
  };

  Plan Reconcile(const Visit& visit);
  std::optional<IpAddress> LowestFree(Use tolerated) const;
  std::optional<IpAddress> Best() const;

  absl::flat_hash_map<IpAddress, Bits> taken_;
  WaitList waiting_;
  bool short_ = false;
  Controller controller_;
};

}  // namespace kstage::kubelet
