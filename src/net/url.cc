#include "net/url.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace kstage {
namespace {

constexpr size_t kNone = std::string_view::npos;

std::optional<uint16_t> DefaultPort(std::string_view scheme) {
  if (scheme == "http") return 80;
  if (scheme == "https") return 443;
  if (scheme == "socks5" || scheme == "socks5h") return 1080;
  return std::nullopt;
}

std::string PercentDecoded(std::string_view text) {
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    if (byte == '%' && i + 2 < text.size() && absl::ascii_isxdigit(text[i + 1]) &&
        absl::ascii_isxdigit(text[i + 2])) {
      std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16);
      i += 2;
    }
    out += static_cast<char>(byte);
  }
  return out;
}

}  // namespace

Result<HostPort> HostPort::Parse(std::string_view text, std::optional<uint16_t> default_port) {
  std::string_view host = text.substr(0, text.find(':'));
  std::string_view rest = text.substr(host.size());
  if (const size_t bracket = text.find(']'); text.starts_with('[') && bracket != kNone) {
    host = text.substr(1, bracket - 1);
    rest = text.substr(bracket + 1);
  }
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view(".-_:%").contains(c);
  };
  if (host.size() > 255 || !std::ranges::all_of(host, allowed)) {
    return Fail("the host is neither a name nor an IP address");
  }
  HostPort result{absl::AsciiStrToLower(host), default_port.value_or(0)};
  if (rest.empty() && default_port) return result;
  if (!rest.starts_with(':')) return Fail("expected host:port");
  const auto [end, error] = std::from_chars(rest.begin() + 1, rest.end(), result.port);
  if (error != std::errc() || end != rest.end()) {
    return Fail("the port is not a number from 0 to 65535");
  }
  return result;
}

std::string HostPort::ToString() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

Result<Url> Url::Parse(std::string_view text) {
  const size_t separator = text.find("://");
  Url url{.scheme = absl::AsciiStrToLower(text.substr(0, separator))};
  const std::optional<uint16_t> default_port = DefaultPort(url.scheme);
  if (separator == kNone || !default_port) {
    return Fail("the URL does not start with https://, http:// or socks5://");
  }
  if (!std::ranges::all_of(text, absl::ascii_isgraph)) {
    return Fail("the URL holds a space or another character that must be escaped");
  }
  text.remove_prefix(separator + 3);
  text = text.substr(0, text.find_first_of("?#"));
  std::string_view authority = text.substr(0, text.find('/'));
  url.path = text.substr(authority.size());
  while (url.path.ends_with('/')) url.path.pop_back();
  if (const size_t at = authority.rfind('@'); at != kNone) {
    url.credentials = PercentDecoded(authority.substr(0, at));
    if (!url.credentials.contains(':')) url.credentials += ':';
    authority.remove_prefix(at + 1);
  }
  KSTAGE_ASSIGN(url.address, HostPort::Parse(authority, default_port));
  if (url.address.host.empty()) return Fail("the URL has no host");
  return url;
}

std::string Url::authority() const {
  std::string text = address.ToString();
  if (address.port == DefaultPort(scheme)) text.resize(text.rfind(':'));
  return text;
}

void AppendPercentEncoded(std::string_view text, std::string& out) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_' || c == '~') {
      out += c;
    } else {
      out += {'%', kHex[(c >> 4) & 15], kHex[c & 15]};
    }
  }
}

std::optional<std::string> ParseIpAddress(const std::string& host) {
  std::array<char, 16> bytes{};
  if (inet_pton(AF_INET, host.c_str(), bytes.data()) == 1) return std::string(bytes.data(), 4);
  if (inet_pton(AF_INET6, host.c_str(), bytes.data()) == 1) return std::string(bytes.data(), 16);
  return std::nullopt;
}

}  // namespace kstage
