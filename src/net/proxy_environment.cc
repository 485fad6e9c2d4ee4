#include "net/proxy_environment.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <cstdlib>

namespace kstage {
namespace {

std::string EitherCase(const EnvironmentLookup& environment, const std::string& name) {
  const std::string value = environment(name);
  return value.empty() ? environment(absl::AsciiStrToLower(name)) : value;
}

bool InNetwork(const std::string& host, std::string_view cidr) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(cidr, '/');
  const std::optional<std::string> address = ParseIpAddress(host);
  const std::optional<std::string> network = ParseIpAddress(parts.first);
  size_t bits = 0;
  if (!address || !network || address->size() != network->size() ||
      !absl::SimpleAtoi(parts.second, &bits) || bits > 8 * network->size()) {
    return false;
  }
  for (size_t bit = 0; bit < bits; ++bit) {
    if ((((*address)[bit / 8] ^ (*network)[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
  }
  return true;
}

bool Exempts(std::string_view entry, const HostPort& server) {
  if (entry == "*") return true;
  if (entry.contains('/')) return InNetwork(server.host, entry);
  const std::optional<std::string> address = ParseIpAddress(server.host);
  if (address && address == ParseIpAddress(std::string(entry))) return true;
  if (entry.starts_with("*.")) entry.remove_prefix(1);
  const Result<HostPort> pattern = HostPort::Parse(entry, server.port);
  if (!pattern || pattern->host.empty() || pattern->port != server.port) return false;
  if (address) return address == ParseIpAddress(pattern->host);
  if (pattern->host.starts_with('.')) return server.host.ends_with(pattern->host);
  return server.host == pattern->host || server.host.ends_with("." + pattern->host);
}

}  // namespace

std::string ProcessEnvironment(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

Result<std::optional<Url>> ProxyFromEnvironment(const Url& server,
                                                const EnvironmentLookup& environment) {
  const std::string variable = server.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string proxy = EitherCase(environment, variable);
  if (proxy.empty() || server.address.host == "localhost") return std::nullopt;
  const std::string exemptions = "127.0.0.0/8,::1," + EitherCase(environment, "NO_PROXY");
  for (const std::string_view entry : absl::StrSplit(exemptions, ',')) {
    if (Exempts(absl::StripAsciiWhitespace(entry), server.address)) return std::nullopt;
  }
  Result<Url> url = Url::Parse(proxy.contains("://") ? proxy : "http://" + proxy);
  if (!url) return Fail("${}: {}", variable, url.error().message);
  return *std::move(url);
}

}  // namespace kstage
