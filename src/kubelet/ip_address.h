#pragma once

#include <absl/numeric/int128.h>

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace kstage::kubelet {

// IPv6, or IPv4 in its mapped form, as a number.
using IpAddress = absl::uint128;

std::optional<IpAddress> ParseIp(std::string_view text);
std::string FormatIp(IpAddress address);
bool IsIpv4(IpAddress address);

struct Cidr {
  IpAddress first;
  IpAddress last;
  // The address before the slash, which need not be the first.
  IpAddress written;

  static Result<Cidr> Parse(std::string_view text);
  bool Contains(IpAddress address) const { return address >= first && address <= last; }
  // Hosts have the addresses after the first, up to this one. IPv4 keeps the last for broadcasts.
  IpAddress last_host() const { return IsIpv4(last) && last - first > 1 ? last - 1 : last; }
};

}  // namespace kstage::kubelet
