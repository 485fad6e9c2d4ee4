#pragma once

#include <memory>

#include "base/result.h"
#include "net/byte_stream.h"
#include "net/url.h"

namespace kstage {

// The conversation that makes a connection to a proxy carry bytes to another host.
class TunnelHandshake {
 public:
  // SOCKS5 or HTTP CONNECT, by the proxy's scheme. The proxy resolves the target's name.
  static std::unique_ptr<TunnelHandshake> Start(ByteStream& stream, const Url& proxy,
                                                const HostPort& target);
  virtual ~TunnelHandshake() = default;

  // To be called whenever the stream changes. True once the tunnel is open.
  virtual Result<bool> Advance(ByteStream& stream) = 0;
};

}  // namespace kstage
