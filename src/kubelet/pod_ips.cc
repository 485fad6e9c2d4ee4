#include "kubelet/pod_ips.h"

#include <algorithm>
#include <utility>

#include "base/log.h"

namespace kstage::kubelet {

PodIps::PodIps(std::shared_ptr<Collection> pods, Cidr fallback)
    : fallback_(fallback),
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

std::string PodIps::FromFallback(const Value& pod) {
  for (const IpAddress held : HeldBy(pod)) {
    if (IsIpv4(held) == IsIpv4(fallback_.first)) return FormatIp(held);
  }
  while (!fallback_freed_.empty()) {
    const IpAddress freed = *fallback_freed_.begin();
    if (previewing_ && !holders_.contains(freed)) return FormatIp(freed);
    fallback_freed_.erase(freed);
    if (!holders_.contains(freed)) return Promise(freed, pod);
  }
  IpAddress next = fallback_cursor_ + 1;
  while (holders_.contains(next)) ++next;
  if (previewing_) return FormatIp(next);
  fallback_cursor_ = next;
  if (!fallback_.Contains(fallback_cursor_) && !std::exchange(warned_, true)) {
    Log(LogLevel::kWarning,
        "--cidr is full, so pod addresses go on past its end, from {}; widen it, or give nodes a "
        "spec.podCIDR",
        FormatIp(fallback_cursor_));
  }
  return Promise(fallback_cursor_, pod);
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
  for (const IpAddress address : shown) ++holders_[address];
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
  ++holders_[address];
  promised_[ObjectView(pod).uid()].push_back(address);
  return FormatIp(address);
}

void PodIps::Release(IpAddress address) {
  if (--holders_[address] > 0) return;
  holders_.erase(address);
  if (address > fallback_.written && address <= fallback_cursor_) fallback_freed_.insert(address);
}

}  // namespace kstage::kubelet
