#include "kubelet/node_blocks.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/log.h"
#include "runtime/lease.h"

namespace kstage::kubelet {
namespace {

constexpr std::string_view kNodeBlockLabel = "kstage.dev/node-addresses";
constexpr std::string_view kBlockAnnotation = "kstage.dev/first-address";
constexpr std::string_view kCidrAnnotation = "kstage.dev/taken-from";
constexpr std::chrono::seconds kForGood{INT32_MAX};

}  // namespace

NodeBlocks::NodeBlocks(Runtime& runtime, const Options& options, std::shared_ptr<Collection> nodes)
    : AddressBlocks(runtime, options, {.label = std::string(kNodeBlockLabel)}),
      nodes_(std::move(nodes)),
      node_("", options.single_node),
      cidr_start_(FormatIp(options.cidr.written)),
      random_(runtime.random().Fork("blocks").Fork(options.single_node)) {
  reusing_ = true;
}

bool NodeBlocks::IsOurs(const Value& lease) const {
  const ObjectView view(lease);
  return view.annotations()[kCidrAnnotation] == cidr_start_ && view.owners().size() == 1 &&
         OwnerView(view.owners()[0]).uid() == ObjectView(nodes_->Find(node_)).uid();
}

void NodeBlocks::AdoptEarlierClaims() {
  for (const ObjectKey& key : leases_->Keys()) {
    const Value& lease = leases_->Find(key);
    const std::optional<IpAddress> block = ParseIp(ObjectView(lease).annotation(kBlockAnnotation));
    if (block && LeaseOf(BlockOf(*block)) == key && IsOurs(lease)) claimed_[BlockOf(*block)] = key;
  }
}

Plan NodeBlocks::Claim(size_t /*addresses*/, Reader& reader) {
  if (nodes_->Get(node_, reader).is_null()) return {};
  AdoptEarlierClaims();
  if (Relieve()) return {};
  if (std::exchange(failed_, false)) return {.revisit = runtime_.executor().Now() + 1s};
  const IpAddress block = Choose();
  return {.writes = {LeaseFor(block)},
          .on_done = std::bind_front(&NodeBlocks::OnClaimed, this, block)};
}

// The lowest that is free. Instances that keep getting in each other's way spread out.
IpAddress NodeBlocks::Choose() {
  constexpr int kWidestSpread = 10;
  uint64_t skip = random_.Below(uint64_t{1} << std::clamp(conflicts_ - 1, 0, kWidestSpread));
  for (IpAddress block = BlockOf(range_.written);; block += kBlockSize) {
    const bool free = !foreign_.contains(block) && leases_->Find(LeaseOf(block)).is_null() &&
                      FreeIn(block, Use::kNone) != 0;
    if (free && skip-- == 0) return block;
  }
}

Write NodeBlocks::LeaseFor(IpAddress block) const {
  Write write = ClaimLease(LeaseOf(block), {}, fmt::format("node/{}", node_.name.str()), kForGood,
                           runtime_.executor().Now());
  const Value owner = OwnerReference(nodes_->Find(node_), Ownership::kOwner);
  write.body = write.body.WithPath({"metadata", "labels", kNodeBlockLabel}, "")
                   .WithPath({"metadata", "annotations", kBlockAnnotation}, FormatIp(block))
                   .WithPath({"metadata", "annotations", kCidrAnnotation}, cidr_start_)
                   .WithPath({"metadata", "ownerReferences"}, Value::Array({owner}));
  return write;
}

void NodeBlocks::OnClaimed(IpAddress block, const PlanResult& result) {
  failed_ = result.outcome == PlanResult::Outcome::kFailed;
  if (failed_ && !result.error.transient() && !std::exchange(warned_, true)) {
    Log(LogLevel::kWarning, "cannot claim addresses of --cidr, will keep trying: {}",
        result.error.message);
  }
  if (result.outcome == PlanResult::Outcome::kDone) conflicts_ = 0;
  if (result.outcome != PlanResult::Outcome::kConflict) return;
  if (leases_->Find(LeaseOf(block)).is_null()) {
    foreign_.insert(block);
  } else {
    ++conflicts_;
  }
}

}  // namespace kstage::kubelet
