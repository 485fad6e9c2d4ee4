#include "kubelet/ip_address.h"

#include <absl/strings/numbers.h>
#include <arpa/inet.h>

#include <array>
#include <cstdint>

namespace kstage::kubelet {

std::optional<IpAddress> ParseIp(std::string_view text) {
  std::array<uint8_t, 16> bytes{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  const bool v6 = text.contains(':');
  if (inet_pton(v6 ? AF_INET6 : AF_INET, std::string(text).c_str(), &bytes[v6 ? 0 : 12]) != 1) {
    return std::nullopt;
  }
  IpAddress address = 0;
  for (const uint8_t byte : bytes) address = address << 8 | byte;
  return address;
}

std::string FormatIp(IpAddress address) {
  std::array<uint8_t, 16> bytes;
  for (size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<uint8_t>(absl::Uint128Low64(address >> (120 - 8 * static_cast<int>(i))));
  }
  if (IsIpv4(address))
    return fmt::format("{}.{}.{}.{}", bytes[12], bytes[13], bytes[14], bytes[15]);
  std::array<char, INET6_ADDRSTRLEN> text;
  return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

bool IsIpv4(IpAddress address) { return address >> 32 == 0xffff; }

Result<Cidr> Cidr::Parse(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<IpAddress> address = ParseIp(text.substr(0, slash));
  const int bits = text.contains(':') ? 128 : 32;
  int length = 0;
  if (!address || slash == std::string_view::npos ||
      !absl::SimpleAtoi(text.substr(slash + 1), &length) || length < 0 || length > bits) {
    return Fail("\"{}\" is not a CIDR, such as 10.0.0.0/24", text);
  }
  const IpAddress host =
      bits - length == 128 ? ~IpAddress(0) : (IpAddress(1) << (bits - length)) - 1;
  return Cidr{.first = *address & ~host, .last = *address | host, .written = *address};
}

}  // namespace kstage::kubelet
