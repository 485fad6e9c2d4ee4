#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "net/byte_stream.h"
#include "net/http_reply.h"

namespace kstage {

// The server's side of one HTTP/2 connection.
class Http2Service {
 public:
  struct Options {
    // As those of HttpServerOptions, for this connection.
    std::function<std::optional<HttpResponse>(const HttpRequest& head)> screen;
    size_t max_body_size = 0;
    size_t max_buffered_size = 0;
    std::function<HttpReply(HttpRequest)> handler;
    // Hears of each request, and of each change in the number of feeds.
    std::function<void(size_t feeds)> on_activity;
    // A task of its own, which should destroy the service.
    std::function<void()> on_end;
  };

  // The stream must outlive the service, which listens to it.
  static std::unique_ptr<Http2Service> Start(EventLoop& loop, ByteStream& stream, Options options);
  virtual ~Http2Service() = default;
};

}  // namespace kstage
