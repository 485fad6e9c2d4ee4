#include "net/http_client.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace kstage {
namespace {

Result<> CheckRequest(const HttpRequest& request, const Route& route) {
  const auto is_visible = [](char c) { return absl::ascii_isgraph(c); };
  if (!request.target.starts_with('/') || !std::ranges::all_of(request.target, is_visible) ||
      !std::ranges::all_of(request.method, is_visible)) {
    return Fail("{:?} is not a valid request", request.method + " " + request.target);
  }
  if (!route.host_header.empty()) KSTAGE_TRY(CheckHeaders({{"host", route.host_header}}));
  return CheckHeaders(request.headers);
}

}  // namespace

HttpClient::HttpClient(EventLoop& loop, Route route, HttpLimits limits)
    : loop_(loop),
      route_(std::move(route)),
      limits_(limits),
      multiplexed_(route_.server.scheme == "https" || !route_.unix_socket.empty()) {}

HttpClient::~HttpClient() = default;

void HttpClient::Send(HttpRequest request, HttpExchange::OnEnd on_end) {
  Enqueue(std::move(request), {}, nullptr, std::move(on_end));
}

std::unique_ptr<HttpStream> HttpClient::Stream(HttpRequest request, Duration lifetime,
                                               HttpExchange::OnData on_data,
                                               HttpExchange::OnEnd on_end) {
  return std::make_unique<HttpStream>(Enqueue(
      std::move(request), lifetime, lifetime_.Guard(std::move(on_data)), std::move(on_end)));
}

std::unique_ptr<Dialer> HttpClient::Upgrade(HttpRequest request, Dialer::Done done) {
  request.target.insert(0, route_.server.path);
  Route route = route_;
  route.offers_http2 = false;
  auto send = [route, request = std::move(request),
               done = std::move(done)](Result<Dialed> dialed) mutable {
    if (!dialed) return done(Fail("cannot reach {}: {}", route.ToString(), dialed.error().message));
    if (const Result<> valid = CheckRequest(request, route); !valid)
      return done(std::unexpected(valid.error()));
    dialed->stream->Write(Http1Text(request, route));
    done(std::move(dialed));
  };
  return std::make_unique<Dialer>(loop_, std::move(route), limits_.connect_timeout,
                                  std::move(send));
}

HttpExchangePtr HttpClient::Enqueue(HttpRequest request, Duration lifetime,
                                    HttpExchange::OnData on_data, HttpExchange::OnEnd on_end) {
  request.target.insert(0, route_.server.path);
  auto exchange = std::make_shared<HttpExchange>(
      loop_, std::move(request), std::move(on_data),
      lifetime_.Guard([this, on_end = std::move(on_end)](Result<HttpResponse> response) mutable {
        if (response) return on_end(std::move(response));
        on_end(Fail("cannot reach {}: {}", route_.ToString(), response.error().message));
      }));
  if (Result<> valid = CheckRequest(exchange->request(), route_); !valid) {
    exchange->Finish(std::move(valid));
    return exchange;
  }
  exchange->LimitTime(limits_.request_timeout, lifetime);
  auto& queue = exchange->streaming() ? waiting_streams_ : waiting_requests_;
  queue.push_back(exchange);
  Assign(queue);
  if (!queue.empty()) DispatchLater();
  return exchange;
}

void HttpClient::GiveBack(HttpExchangePtr exchange, const Error& cause) {
  if (!exchange->TakeAnotherAttempt()) return exchange->Finish(std::unexpected(cause));
  auto& queue = exchange->streaming() ? waiting_streams_ : waiting_requests_;
  queue.push_front(std::move(exchange));
  DispatchLater();
}

void HttpClient::ChangeTls(TlsContext tls) {
  route_.tls = std::move(tls);
  dialers_.clear();
  for (const auto& connection : connections_) connection->Retire();
  DispatchLater();
}

void HttpClient::DispatchLater() {
  if (std::exchange(dispatching_, true)) return;
  loop_.Post(lifetime_.Guard([this] {
    dispatching_ = false;
    std::erase_if(connections_, [](const auto& connection) { return connection->closed(); });
    Assign(waiting_streams_);
    Assign(waiting_requests_);
    for (const size_t wanted = ConnectionsWanted(); dialers_.size() < wanted;) Dial();
  }));
}

void HttpClient::Assign(std::deque<HttpExchangePtr>& queue) {
  auto connection = connections_.begin();
  for (; !queue.empty(); queue.pop_front()) {
    if (queue.front()->settled()) continue;
    const bool for_stream = queue.front()->streaming();
    while (connection != connections_.end() && !(*connection)->HasRoom(for_stream)) ++connection;
    if (connection == connections_.end()) return;
    (*connection)->Start(std::move(queue.front()));
  }
}

size_t HttpClient::ConnectionsWanted() const {
  if (waiting_requests_.empty() && waiting_streams_.empty()) return 0;
  const size_t limit = multiplexed_ ? 1 : limits_.http1_connections;
  const size_t serving = std::ranges::count_if(connections_, &HttpConnection::serves_requests);
  const size_t for_requests = std::min(waiting_requests_.size(), limit - std::min(limit, serving));
  return std::min(limit, for_requests + waiting_streams_.size());
}

void HttpClient::Dial() {
  const auto slot = dialers_.emplace(dialers_.end());
  auto done = [this, slot](Result<Dialed> dialed) {
    dialers_.erase(slot);
    if (!dialed) {
      for (auto* queue : {&waiting_streams_, &waiting_requests_}) {
        for (const HttpExchangePtr& exchange : std::exchange(*queue, {})) {
          exchange->Finish(std::unexpected(dialed.error()));
        }
      }
      return;
    }
    ++connections_opened_;
    multiplexed_ = dialed->http2;
    connections_.push_back(dialed->http2
                               ? NewHttp2Connection(loop_, *this, std::move(dialed->stream), route_,
                                                    limits_.ping_interval)
                               : NewHttp1Connection(*this, std::move(dialed->stream), route_));
    // At once, so that a server that hangs up on every connection fails a request each time.
    Assign(waiting_streams_);
    Assign(waiting_requests_);
    DispatchLater();
  };
  *slot = std::make_unique<Dialer>(loop_, route_, limits_.connect_timeout, std::move(done));
}

}  // namespace kstage
