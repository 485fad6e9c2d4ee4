#pragma once

#include <deque>
#include <list>
#include <memory>
#include <vector>

#include "net/dialer.h"
#include "net/event_loop.h"
#include "net/http_connection.h"
#include "net/http_exchange.h"
#include "net/http_message.h"
#include "net/route.h"

namespace kstage {

struct HttpLimits {
  // For DNS, TCP, the proxy and TLS together.
  Duration connect_timeout = 10s;
  // From the call to the end of the answer, or to the head of a stream. An API server gives up
  // after a minute, and its own message is the more useful.
  Duration request_timeout = 70s;
  // An HTTP/2 connection that has gone silent fails within three of these.
  Duration ping_interval = 10s;
  // For ordinary requests over HTTP/1.1. Each stream has a connection besides.
  size_t http1_connections = 32;
};

// Destroying it ends the stream, with no further callback. That is allowed inside its callbacks.
class HttpStream {
 public:
  explicit HttpStream(HttpExchangePtr exchange) : exchange_(std::move(exchange)) {}
  HttpStream(const HttpStream&) = delete;
  HttpStream& operator=(const HttpStream&) = delete;
  ~HttpStream() { exchange_->Cancel(); }

  void TellOfHead(HttpExchange::OnHead on_head) { exchange_->TellOfHead(std::move(on_head)); }

 private:
  HttpExchangePtr exchange_;
};

// Requests to one server: multiplexed over HTTP/2 if it offers that, else over a pool of HTTP/1.1
// connections. It connects when a request needs it to, and requests beyond the server's limit wait
// their turn. A request is sent again only if that is certain to be harmless.
//
// Callbacks are tasks of their own: they never run inside a call, may destroy the client, and do
// not run after that. Errors name the server. Redirects are not followed.
class HttpClient : HttpConnection::Pool {
 public:
  HttpClient(EventLoop& loop, Route route, HttpLimits limits = {});
  virtual ~HttpClient();

  // The path of the server's URL is put before the request's target.
  void Send(HttpRequest request, HttpExchange::OnEnd on_end);

  // The body of a successful response goes to `on_data` as it arrives, for at most `lifetime`.
  // That of any other response goes to `on_end`.
  std::unique_ptr<HttpStream> Stream(HttpRequest request, Duration lifetime,
                                     HttpExchange::OnData on_data, HttpExchange::OnEnd on_end);

  // Sends the request on an HTTP/1.1 connection of its own, and hands that over with the answer
  // unread. Dropping the result abandons it.
  std::unique_ptr<Dialer> Upgrade(HttpRequest request, Dialer::Done done);

  // Later requests use new connections, with these settings.
  void ChangeTls(TlsContext tls);

  size_t connections_opened() const { return connections_opened_; }

 private:
  void OnConnectionChanged() override { DispatchLater(); }
  void GiveBack(HttpExchangePtr exchange, const Error& cause) override;

  HttpExchangePtr Enqueue(HttpRequest request, Duration lifetime, HttpExchange::OnData on_data,
                          HttpExchange::OnEnd on_end);
  void DispatchLater();
  void Assign(std::deque<HttpExchangePtr>& queue);
  size_t ConnectionsWanted() const;
  void Dial();

  EventLoop& loop_;
  Route route_;
  HttpLimits limits_;
  // What the server spoke last time. Until that is known, connections are opened one by one.
  bool multiplexed_;
  std::deque<HttpExchangePtr> waiting_requests_;
  std::deque<HttpExchangePtr> waiting_streams_;
  std::list<std::unique_ptr<Dialer>> dialers_;
  std::vector<std::unique_ptr<HttpConnection>> connections_;
  size_t connections_opened_ = 0;
  bool dispatching_ = false;
  Lifetime lifetime_;
};

}  // namespace kstage
