#include "kubelet/pod_ips.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "kube/pod.h"

namespace kstage::kubelet {

PodIps::PodIps(std::shared_ptr<Collection> pods, Cidr fallback,
               std::unique_ptr<AddressBlocks> blocks)
    : fallback_(fallback),
      blocks_(std::move(blocks)),
      fallback_cursor_(fallback.written),
      pods_(std::move(pods),
            {.on_change = [this](const ObjectKey&, const Value& before, const Value& after) {
              OnPodChange(before, after);
            }}) {
  for (const ObjectKey& key : pods_->Keys()) OnPodChange({}, pods_->Find(key));
}

Result<std::string> PodIps::From(const Value& cidr, const Value& pod) {
  KSTAGE_ASSIGN(const Cidr range, Cidr::Parse(cidr.str()));
  for (const IpAddress held : HeldBy(pod)) {
    if (range.Contains(held)) return FormatIp(held);
  }
  IpAddress& last = cursors_.try_emplace(cidr, range.written).first->second;
  const std::optional<IpAddress> next = NextIn(range, last);
  if (!next) return Fail("the node's pod CIDR {} has no free address", cidr.str());
  if (previewing_) return FormatIp(*next);
  last = *next;
  return Promise(*next, pod);
}

// Addresses take turns, so that one which has just been given up is the last to be used again.
std::optional<IpAddress> PodIps::NextIn(const Cidr& range, IpAddress previous) const {
  const IpAddress last = range.last_host();
  IpAddress cursor = previous;
  for (IpAddress tried = 0; tried < last - range.first; ++tried) {
    cursor = (cursor >= last ? range.first : cursor) + 1;
    if (!holders_.contains(cursor)) return cursor;
  }
  const std::optional<IpAddress> later = Reusable(previous, last);
  return later ? later : Reusable(range.first, last);
}

std::optional<IpAddress> PodIps::Reusable(IpAddress after, IpAddress last) const {
  const auto found = reusable_.upper_bound(after);
  if (found == reusable_.end() || *found > last) return std::nullopt;
  return *found;
}

Result<std::string> PodIps::FromFallback(const Value& pod) {
  if (const std::optional<IpAddress> kept = KeptFromFallback(pod)) return FormatIp(*kept);
  PassingReader reader;
  const std::optional<IpAddress> next = blocks_ ? blocks_->FindFree(reader) : NextOfFallback();
  if (!next) return Fail("this instance has yet to claim a block of --cidr");
  if (previewing_) return FormatIp(*next);
  WarnIfOthersAreUnseen();
  if (!fallback_.Contains(*next) && !std::exchange(warned_, true)) {
    Log(LogLevel::kWarning,
        "--cidr is full, so pod addresses go on past its end, from {}; widen it, or give nodes a "
        "spec.podCIDR",
        FormatIp(*next));
  }
  return Promise(*next, pod);
}

void PodIps::WarnIfOthersAreUnseen() {
  if (blocks_ || pods_->subset().all() || std::exchange(warned_of_others_, true)) return;
  Log(LogLevel::kWarning,
      "pods on other nodes may have the same addresses of --cidr; give the node a spec.podCIDR, "
      "this "
      "process a --cidr of its own, or --node-lease-duration-seconds");
}

bool PodIps::FallbackIsReadyFor(const Value& pod, Reader& reader) {
  return !blocks_ || KeptFromFallback(pod) || blocks_->FindFree(reader);
}

std::optional<IpAddress> PodIps::KeptFromFallback(const Value& pod) {
  for (const IpAddress held : HeldBy(pod)) {
    if (IsIpv4(held) != IsIpv4(fallback_.first)) continue;
    // A promise lapses with our hold on its block, as another instance may have used the address.
    if (!blocks_ || std::ranges::contains(InStatus(pod), held) ||
        (blocks_->Holds(held) && holders_[held].live == 1)) {
      return held;
    }
  }
  return std::nullopt;
}

IpAddress PodIps::NextOfFallback() {
  while (!fallback_freed_.empty() && holders_.contains(*fallback_freed_.begin())) {
    fallback_freed_.erase(fallback_freed_.begin());
  }
  while (holders_.contains(fallback_cursor_ + 1)) ++fallback_cursor_;
  const IpAddress unused =
      fallback_freed_.empty() ? fallback_cursor_ + 1 : *fallback_freed_.begin();
  if (fallback_.Contains(unused)) return unused;
  return Reusable(fallback_.written, fallback_.last).value_or(unused);
}

PodIps::Addresses PodIps::InStatus(const Value& pod) {
  Addresses addresses;
  if (PodView(pod).pod_spec().host_network()) return addresses;
  const auto add = [&](const Value& text) {
    const auto address = text.is_string() ? ParseIp(text.str()) : std::nullopt;
    if (address && !std::ranges::contains(addresses, *address)) addresses.push_back(*address);
  };
  const Value& status = PodView(pod).status();
  add(status["podIP"]);
  for (const Value& item : status["podIPs"].items()) {
    if (item["ip"] != status["podIP"]) add(item["ip"]);
  }
  return addresses;
}

PodIps::Addresses PodIps::HeldBy(const Value& pod) const {
  Addresses held = InStatus(pod);
  if (const auto found = promised_.find(ObjectView(pod).uid()); found != promised_.end()) {
    held.insert(held.end(), found->second.begin(), found->second.end());
  }
  return held;
}

void PodIps::OnPodChange(const Value& before, const Value& after) {
  const Addresses shown = InStatus(after);
  for (const IpAddress address : shown) Count(address, PodView(after).ended(), 1);
  for (const IpAddress address : InStatus(before)) Count(address, PodView(before).ended(), -1);

  const auto promised = promised_.find(ObjectView(after.is_null() ? before : after).uid());
  if (promised == promised_.end()) return;
  Addresses kept;
  for (const IpAddress address : promised->second) {
    if (after.is_null() || PodView(after).ended() || std::ranges::contains(shown, address)) {
      Count(address, /*ended=*/false, -1);
    } else {
      kept.push_back(address);
    }
  }
  promised->second = kept;
  if (kept.empty()) promised_.erase(promised);
}

std::string PodIps::Promise(IpAddress address, const Value& pod) {
  Count(address, /*ended=*/false, 1);
  if (address == fallback_cursor_ + 1) fallback_cursor_ = address;
  promised_[ObjectView(pod).uid()].push_back(address);
  return FormatIp(address);
}

void PodIps::Count(IpAddress address, bool ended, int change) {
  using enum AddressBlocks::Use;
  Holders& holders = holders_[address];
  (ended ? holders.ended : holders.live) += change;
  const AddressBlocks::Use use = holders.live > 0    ? kByLivePod
                                 : holders.ended > 0 ? kByEndedPods
                                                     : kNone;
  if (use == kByEndedPods) {
    reusable_.insert(address);
  } else {
    reusable_.erase(address);
  }
  if (blocks_) blocks_->SetUse(address, use);
  if (use != kNone) return;
  holders_.erase(address);
  if (!blocks_ && address > fallback_.written && address <= fallback_cursor_) {
    fallback_freed_.insert(address);
  }
}

}  // namespace kstage::kubelet
