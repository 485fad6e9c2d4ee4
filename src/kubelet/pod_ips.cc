#include "kubelet/pod_ips.h"

#include <algorithm>
#include <utility>

#include "base/log.h"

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
  IpAddress cursor = last;
  for (IpAddress tried = 0; tried < range.last - range.first; ++tried) {
    cursor = (cursor == range.last ? range.first : cursor) + 1;
    if (holders_.contains(cursor)) continue;
    if (previewing_) return FormatIp(cursor);
    last = cursor;
    return Promise(cursor, pod);
  }
  return Fail("the node's pod CIDR {} has no free address", cidr.str());
}

Result<std::string> PodIps::FromFallback(const Value& pod) {
  if (const std::optional<IpAddress> kept = KeptFromFallback(pod)) return FormatIp(*kept);
  PassingReader reader;
  const std::optional<IpAddress> next = blocks_ ? blocks_->FindFree(reader) : NextOfFallback();
  if (!next) return Fail("this instance has yet to claim a block of --cidr");
  if (previewing_) return FormatIp(*next);
  if (!fallback_.Contains(*next) && !std::exchange(warned_, true)) {
    Log(LogLevel::kWarning,
        "--cidr is full, so pod addresses go on past its end, from {}; widen it, or give nodes a "
        "spec.podCIDR",
        FormatIp(*next));
  }
  return Promise(*next, pod);
}

bool PodIps::FallbackIsReadyFor(const Value& pod, Reader& reader) {
  return !blocks_ || KeptFromFallback(pod) || blocks_->FindFree(reader);
}

std::optional<IpAddress> PodIps::KeptFromFallback(const Value& pod) {
  for (const IpAddress held : HeldBy(pod)) {
    if (IsIpv4(held) != IsIpv4(fallback_.first)) continue;
    // A promise lapses with our hold on its block, as another instance may have used the address.
    if (!blocks_ || std::ranges::contains(InStatus(pod), held) ||
        (blocks_->Holds(held) && holders_[held] == 1)) {
      return held;
    }
  }
  return std::nullopt;
}

IpAddress PodIps::NextOfFallback() {
  while (!fallback_freed_.empty()) {
    const IpAddress freed = *fallback_freed_.begin();
    if (!holders_.contains(freed)) return freed;
    fallback_freed_.erase(freed);
  }
  while (holders_.contains(fallback_cursor_ + 1)) ++fallback_cursor_;
  return fallback_cursor_ + 1;
}

PodIps::Addresses PodIps::InStatus(const Value& pod) {
  Addresses addresses;
  if (pod["spec"]["hostNetwork"].boolean()) return addresses;
  const auto add = [&](const Value& text) {
    const auto address = text.is_string() ? ParseIp(text.str()) : std::nullopt;
    if (address && !std::ranges::contains(addresses, *address)) addresses.push_back(*address);
  };
  const Value& status = pod["status"];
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
  for (const IpAddress address : shown) Hold(address);
  for (const IpAddress address : InStatus(before)) Release(address);

  const auto promised = promised_.find(ObjectView(after.is_null() ? before : after).uid());
  if (promised == promised_.end()) return;
  Addresses kept;
  for (const IpAddress address : promised->second) {
    after.is_null() || std::ranges::contains(shown, address) ? Release(address)
                                                             : kept.push_back(address);
  }
  promised->second = kept;
  if (kept.empty()) promised_.erase(promised);
}

std::string PodIps::Promise(IpAddress address, const Value& pod) {
  Hold(address);
  if (address == fallback_cursor_ + 1) fallback_cursor_ = address;
  promised_[ObjectView(pod).uid()].push_back(address);
  return FormatIp(address);
}

void PodIps::Hold(IpAddress address) {
  if (++holders_[address] == 1 && blocks_) blocks_->SetTaken(address, true);
}

void PodIps::Release(IpAddress address) {
  if (--holders_[address] > 0) return;
  holders_.erase(address);
  if (blocks_) return blocks_->SetTaken(address, false);
  if (address > fallback_.written && address <= fallback_cursor_) fallback_freed_.insert(address);
}

}  // namespace kstage::kubelet
