#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace kstage {

struct HostPort {
  std::string host;  // An IPv6 address has no brackets.
  uint16_t port = 0;

  // "host:port" or "[::1]:port". The host may be empty, and the port absent if it has a default.
  static Result<HostPort> Parse(std::string_view text,
                                std::optional<uint16_t> default_port = std::nullopt);
  std::string ToString() const;
};

// The address of a server or a proxy.
struct Url {
  std::string scheme;       // http, https, socks5 or socks5h.
  std::string credentials;  // "user:password", decoded; usually empty.
  HostPort address;
  std::string path;  // As written, without a final slash.

  // Errors do not repeat the text, which may hold a password.
  static Result<Url> Parse(std::string_view text);

  // The host, and the port unless that is the scheme's own.
  std::string authority() const;
  // Without the credentials.
  std::string ToString() const { return scheme + "://" + authority() + path; }
};

// Escapes every byte that could mean something in a path segment or a query value.
void AppendPercentEncoded(std::string_view text, std::string& out);

// The 4 or 16 bytes of an IP address; nothing if `host` is a name.
std::optional<std::string> ParseIpAddress(const std::string& host);

}  // namespace kstage
