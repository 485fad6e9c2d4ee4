#include "kubelet/address_blocks.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kstage::kubelet {

AddressBlocks::AddressBlocks(Runtime& runtime, const Options& options, Subset subset)
    : runtime_(runtime),
      range_(options.cidr),
      leases_(runtime.cache().Open(
                  kLease, {.ns = std::string(kNodeLeaseNamespace), .subset = std::move(subset)}),
              {.on_state = [this] { controller_.Wake({}); }}),
      controller_(runtime, "address blocks", Priority::kUrgent,
                  std::bind_front(&AddressBlocks::Reconcile, this)) {}

ObjectKey AddressBlocks::LeaseOf(IpAddress block) {
  std::string name = fmt::format("kstage-ips-{}-{}", FormatIp(block), kBlockSize);
  std::ranges::replace(name, ':', '-');
  return {kNodeLeaseNamespace, name};
}

void AddressBlocks::SetUse(IpAddress address, Use use) {
  const uint64_t bit = uint64_t{1} << static_cast<int>(address % kBlockSize);
  Bits& bits = taken_[BlockOf(address)];
  bits.used = use != Use::kNone ? bits.used | bit : bits.used & ~bit;
  bits.live = use == Use::kByLivePod ? bits.live | bit : bits.live & ~bit;
  if (bits.used == 0) taken_.erase(BlockOf(address));
}

bool AddressBlocks::Holds(IpAddress address) const {
  const auto block = claimed_.find(BlockOf(address));
  return block != claimed_.end() && IsOurs(leases_->Find(block->second));
}

uint64_t AddressBlocks::FreeIn(IpAddress block, Use tolerated) const {
  const auto found = taken_.find(block);
  const Bits bits = found == taken_.end() ? Bits() : found->second;
  const uint64_t free = tolerated == Use::kNone ? ~bits.used : ~bits.live;
  if (block != BlockOf(range_.written)) return free;
  // Addresses start after the one that is written in the CIDR.
  return free & ~((uint64_t{2} << static_cast<int>(range_.written % kBlockSize)) - 1);
}

std::optional<IpAddress> AddressBlocks::LowestFree(Use tolerated) const {
  for (const auto& [block, lease] : claimed_) {
    const uint64_t free = FreeIn(block, tolerated);
    if (free != 0 && Holds(block)) return block + std::countr_zero(free);
  }
  return std::nullopt;
}

std::optional<IpAddress> AddressBlocks::Best() const {
  const std::optional<IpAddress> unused = LowestFree(Use::kNone);
  return unused || !reusing_ ? unused : LowestFree(Use::kByEndedPods);
}

std::optional<IpAddress> AddressBlocks::FindFree(Reader& reader) {
  const std::optional<IpAddress> address = Best();
  if (address) return address;
  waiting_.Add({}, reader);
  short_ = true;
  controller_.Wake({});
  return std::nullopt;
}

bool AddressBlocks::Relieve() {
  if (!Best()) return false;
  short_ = false;
  waiting_.Wake({}, {});
  return true;
}

Plan AddressBlocks::Reconcile(const Visit& visit) {
  if (!short_ || !leases_->synced() || Relieve()) return {};
  absl::erase_if(claimed_, [&](const auto& block) { return !Holds(block.first); });
  return Claim(std::max<size_t>(1, waiting_.CountAt({})), visit.reader);
}

}  // namespace kstage::kubelet
