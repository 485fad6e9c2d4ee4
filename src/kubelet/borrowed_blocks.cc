#include "kubelet/borrowed_blocks.h"

#include <algorithm>
#include <bit>

#include "runtime/lease.h"

namespace kstage::kubelet {
namespace {

constexpr std::chrono::seconds kBorrowedFor = 40s;
constexpr size_t kMostClaimedAtOnce = 32;

}  // namespace

BorrowedBlocks::BorrowedBlocks(Runtime& runtime, const Options& options)
    : AddressBlocks(runtime, options, {}), identity_(options.identity) {}

bool BorrowedBlocks::IsOurs(const Value& lease) const {
  const LeaseView view(lease);
  return view.holder() == identity_ &&
         runtime_.executor().Now() < view.renewed() + kBorrowedFor / 2;
}

Plan BorrowedBlocks::Claim(size_t addresses, Reader& reader) {
  Plan plan;
  for (const IpAddress block : Choose(addresses, reader)) {
    const ObjectKey& key = claimed_[block] = LeaseOf(block);
    plan.writes.push_back(
        ClaimLease(key, leases_->Find(key), identity_, kBorrowedFor, runtime_.executor().Now()));
  }
  return plan;
}

// A claim costs a write, so a block that is nearly full is taken only to stay inside the CIDR.
std::vector<IpAddress> BorrowedBlocks::Choose(size_t addresses, Reader& reader) {
  constexpr int kRoomy = kBlockSize / 4;
  std::vector<IpAddress> chosen;
  const auto enough = [&] { return addresses == 0 || chosen.size() == kMostClaimedAtOnce; };
  const auto consider = [&](IpAddress block, int least, Use tolerated) {
    const int free = std::popcount(FreeIn(block, tolerated));
    if (free < least || std::ranges::contains(chosen, block)) return;
    const LeaseView lease(leases_->Get(LeaseOf(block), reader));
    if (lease.holder() != identity_ && lease.expiry() > runtime_.executor().Now()) return;
    chosen.push_back(block);
    addresses -= std::min<size_t>(addresses, free);
  };
  const auto search_cidr = [&](Use tolerated) {
    for (const int least : {kRoomy, 1}) {
      for (IpAddress block = BlockOf(range_.written); block <= range_.last && !enough();
           block += kBlockSize) {
        consider(block, least, tolerated);
      }
    }
  };
  search_cidr(Use::kNone);
  reusing_ = !enough();
  search_cidr(Use::kByEndedPods);
  for (IpAddress block = BlockOf(range_.last) + kBlockSize; !enough(); block += kBlockSize) {
    consider(block, kRoomy, Use::kByEndedPods);
  }
  return chosen;
}

}  // namespace kstage::kubelet
