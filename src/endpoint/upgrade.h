#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "net/multiplexer.h"

namespace kstage::endpoint {

// What a caller and we have agreed to speak in place of HTTP.
struct Upgrade {
  // The caller's first choice wins. Under WebSocket, the protocols are those of channels.
  static Result<Upgrade> Negotiate(const HttpHeaders& request,
                                   std::span<const std::string_view> spdy_protocols);

  // Answers the request. Under SPDY, it is the caller who opens the streams.
  std::unique_ptr<Multiplexer> Accept(EventLoop& loop, ByteStream& transport,
                                      Multiplexer::Callbacks callbacks) const;

  bool websocket = false;
  std::string protocol;
  HttpHeaders answer;
  std::vector<WebSocketChannel> channels;
};

// How long a caller may take to open the streams that belong together.
inline constexpr Duration kTimeToOpen = 30s;

// Passes on what has arrived, unless `to` is congested. A null `to` drops it. Returns whether all
// that `from` will ever bring has been passed on.
bool Relay(ByteStream& from, ByteStream* to);

}  // namespace kstage::endpoint
