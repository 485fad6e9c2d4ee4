#pragma once

#include <optional>
#include <string>

#include "net/tls_context.h"
#include "net/url.h"

namespace kstage {

// How to reach one HTTP server.
struct Route {
  Url server;
  std::optional<TlsContext> tls;  // Required if the server is https.
  std::string tls_server_name;    // Empty means the server's host.
  std::optional<Url> proxy;
  std::optional<TlsContext> proxy_tls;  // Required if the proxy is https.

  // Plain HTTP is handed to an HTTP proxy request by request; all else goes through a tunnel.
  bool forwarded() const {
    return proxy && proxy->scheme.starts_with("http") && server.scheme == "http";
  }

  // For messages.
  std::string ToString() const {
    return server.ToString() + (proxy ? " through the proxy " + proxy->ToString() : "");
  }
};

}  // namespace kstage
