#pragma once

#include <functional>
#include <memory>

#include "net/byte_stream.h"
#include "net/http_exchange.h"
#include "net/route.h"

namespace kstage {

// A client's open connection, in either version of HTTP. Destroying it drops its exchanges
// without finishing them.
class HttpConnection {
 public:
  // The connection's owner, which must not destroy it from inside these calls.
  class Pool {
   public:
    // It may have room now, or be closed.
    virtual void OnConnectionChanged() = 0;
    // The server did not act on the exchange, so it is safe to send again.
    virtual void GiveBack(HttpExchangePtr exchange, const Error& cause) = 0;

   protected:
    ~Pool() = default;
  };

  virtual ~HttpConnection() = default;

  virtual bool HasRoom(bool for_stream) const = 0;
  // Whether it has room for an ordinary request, or will when those that it carries have ended.
  virtual bool serves_requests() const = 0;
  virtual bool closed() const = 0;

  // Requires room.
  virtual void Start(HttpExchangePtr exchange) = 0;
  // It takes no more exchanges, and closes after those that it has.
  virtual void Retire() = 0;
};

// A whole request, as it goes along that route.
std::string Http1Text(const HttpRequest& request, const Route& route);

std::unique_ptr<HttpConnection> NewHttp1Connection(HttpConnection::Pool& pool,
                                                   std::unique_ptr<ByteStream> stream,
                                                   const Route& route);

// After one silent `ping_interval` it pings the server, and after a second it gives up.
std::unique_ptr<HttpConnection> NewHttp2Connection(EventLoop& loop, HttpConnection::Pool& pool,
                                                   std::unique_ptr<ByteStream> stream,
                                                   const Route& route, Duration ping_interval);

}  // namespace kstage
