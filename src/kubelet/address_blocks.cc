#include "kubelet/address_blocks.h"

#include <algorithm>
#include <bit>

#include "runtime/lease.h"

namespace kstage::kubelet {
namespace {

constexpr int kBlockSize = 64;
constexpr std::chrono::seconds kLeaseDuration = 40s;
constexpr size_t kMostClaimedAtOnce = 32;

IpAddress BlockOf(IpAddress address) { return address & ~IpAddress(kBlockSize - 1); }
uint64_t BitOf(IpAddress address) { return uint64_t{1} << static_cast<int>(address % kBlockSize); }

ObjectKey LeaseOf(IpAddress block) {
  std::string name = fmt::format("kstage-ips-{}-{}", FormatIp(block), kBlockSize);
  std::ranges::replace(name, ':', '-');
  return {kNodeLeaseNamespace, name};
}

}  // namespace

AddressBlocks::AddressBlocks(Runtime& runtime, const Options& options)
    : runtime_(runtime),
      range_(options.cidr),
      identity_(options.identity),
      controller_(runtime, "address blocks", Priority::kUrgent,
                  std::bind_front(&AddressBlocks::Reconcile, this)),
      leases_(runtime.cache().Open(kLease, {.ns = std::string(kNodeLeaseNamespace)}),
              {.on_state = [this] { controller_.Wake({}); }}) {}

void AddressBlocks::SetTaken(IpAddress address, bool taken) {
  uint64_t& bits = taken_[BlockOf(address)];
  bits = taken ? bits | BitOf(address) : bits & ~BitOf(address);
  if (bits == 0) taken_.erase(BlockOf(address));
}

bool AddressBlocks::Holds(IpAddress address) const {
  const auto block = claimed_.find(BlockOf(address));
  if (block == claimed_.end()) return false;
  const LeaseView lease(leases_->Find(block->second));
  return lease.holder() == identity_ &&
         runtime_.executor().Now() < lease.renewed() + kLeaseDuration / 2;
}

uint64_t AddressBlocks::FreeIn(IpAddress block) const {
  const auto found = taken_.find(block);
  uint64_t free = found == taken_.end() ? ~uint64_t{0} : ~found->second;
  // Addresses start after the one that is written in the CIDR.
  if (block == BlockOf(range_.written)) free &= ~(BitOf(range_.written) * 2 - 1);
  return free;
}

std::optional<IpAddress> AddressBlocks::LowestFree() {
  for (const auto& [block, lease] : claimed_) {
    const uint64_t free = FreeIn(block);
    if (free != 0 && Holds(block)) return block + std::countr_zero(free);
  }
  return std::nullopt;
}

std::optional<IpAddress> AddressBlocks::FindFree(Reader& reader) {
  const std::optional<IpAddress> address = LowestFree();
  if (address) return address;
  waiting_.Add({}, reader);
  short_ = true;
  controller_.Wake({});
  return std::nullopt;
}

Plan AddressBlocks::Reconcile(const Visit& visit) {
  if (!short_ || !leases_->synced()) return {};
  if (LowestFree()) {
    short_ = false;
    waiting_.Wake({}, {});
    return {};
  }
  absl::erase_if(claimed_, [&](const auto& block) { return !Holds(block.first); });
  Plan plan;
  for (const IpAddress block : Choose(std::max<size_t>(1, waiting_.CountAt({})), visit.reader)) {
    const ObjectKey& key = claimed_[block] = LeaseOf(block);
    plan.writes.push_back(
        ClaimLease(key, leases_->Find(key), identity_, kLeaseDuration, runtime_.executor().Now()));
  }
  return plan;
}

// A claim costs a write, so a block that is nearly full is taken only to stay inside the CIDR.
std::vector<IpAddress> AddressBlocks::Choose(size_t addresses, Reader& reader) {
  constexpr int kRoomy = kBlockSize / 4;
  std::vector<IpAddress> chosen;
  const auto enough = [&] { return addresses == 0 || chosen.size() == kMostClaimedAtOnce; };
  const auto consider = [&](IpAddress block, int least, int most) {
    const int free = std::popcount(FreeIn(block));
    if (free < least || free > most) return;
    const LeaseView lease(leases_->Get(LeaseOf(block), reader));
    if (lease.holder() != identity_ && lease.expiry() > runtime_.executor().Now()) return;
    chosen.push_back(block);
    addresses -= std::min<size_t>(addresses, free);
  };
  const IpAddress first = BlockOf(range_.written);
  for (IpAddress block = first; block <= range_.last && !enough(); block += kBlockSize)
    consider(block, kRoomy, kBlockSize);
  for (IpAddress block = first; block <= range_.last && !enough(); block += kBlockSize)
    consider(block, 1, kRoomy - 1);
  for (IpAddress block = BlockOf(range_.last) + kBlockSize; !enough(); block += kBlockSize)
    consider(block, kRoomy, kBlockSize);
  return chosen;
}

}  // namespace kstage::kubelet
