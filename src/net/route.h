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
  std::string host_header;              // Empty means the server's authority.
  // If given, the server is there instead, and speaks HTTP/2 without being asked.
  std::string unix_socket;
  bool offers_http2 = true;

  std::string authority() const { return host_header.empty() ? server.authority() : host_header; }

  // Plain HTTP is handed to an HTTP proxy request by request; all else goes through a tunnel.
  bool forwarded() const {
    return proxy && proxy->scheme.starts_with("http") && server.scheme == "http";
  }

  // For messages.
  std::string ToString() const {
    if (!unix_socket.empty()) return unix_socket;
    return server.ToString() + (proxy ? " through the proxy " + proxy->ToString() : "");
  }
};

}  // namespace kstage
