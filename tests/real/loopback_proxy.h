#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "net/tcp.h"
#include "net/tls_context.h"

namespace kstage::testing {

// An HTTP CONNECT and SOCKS5 proxy on loopback. Whatever host it is asked for, it connects to that
// port of 127.0.0.1.
class LoopbackProxy {
 public:
  // With `credentials` ("user:password") it demands them, and with `tls` it speaks only that.
  explicit LoopbackProxy(EventLoop& loop, std::string credentials = "",
                         std::optional<TlsContext> tls = std::nullopt);
  ~LoopbackProxy();

  // "127.0.0.1:port"
  std::string address() const { return fmt::format("127.0.0.1:{}", listener_->port()); }
  // The "host:port" of each tunnel that it granted.
  const std::vector<std::string>& targets() const { return targets_; }

 private:
  class Tunnel;

  EventLoop& loop_;
  std::string credentials_;
  std::optional<TlsContext> tls_;
  std::vector<std::string> targets_;
  std::list<Tunnel> tunnels_;
  std::unique_ptr<TcpListener> listener_;
};

}  // namespace kstage::testing
