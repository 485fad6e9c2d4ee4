#pragma once

#include <deque>
#include <functional>
#include <memory>

#include "net/byte_stream.h"
#include "net/route.h"
#include "net/tcp.h"
#include "net/tls_stream.h"
#include "net/tunnel.h"

namespace kstage {

struct Dialed {
  std::unique_ptr<ByteStream> stream;
  bool http2 = false;
};

// Opens one connection along a route. `done` runs once, as a task, and may destroy the dialer;
// destroying it earlier abandons the attempt.
class Dialer {
 public:
  using Done = std::move_only_function<void(Result<Dialed>)>;

  Dialer(EventLoop& loop, Route route, Duration timeout, Done done);

 private:
  // What is put on top of TCP, in this order.
  enum class Layer { kProxyTls, kTunnel, kServerTls };

  void OnConnected(Result<std::unique_ptr<ByteStream>> stream);
  void StartLayer();
  void OnChange();
  Result<bool> LayerReady();
  void Finish(Result<Dialed> result);

  EventLoop& loop_;
  Route route_;
  Done done_;
  std::deque<Layer> layers_;  // The first is under way.
  std::unique_ptr<TcpConnector> connector_;
  std::unique_ptr<ByteStream> stream_;
  TlsStream* tls_ = nullptr;  // The latest TLS layer within stream_.
  std::unique_ptr<TunnelHandshake> tunnel_;
  Timer deadline_;
};

}  // namespace kstage
