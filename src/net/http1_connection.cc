#include <optional>

#include "net/http1_parser.h"
#include "net/http_connection.h"

namespace kstage {
namespace {

class Http1Connection final : public HttpConnection {
 public:
  Http1Connection(Pool& pool, std::unique_ptr<ByteStream> stream, Route route)
      : pool_(pool), stream_(std::move(stream)), route_(std::move(route)) {
    stream_->Listen([this] { OnChange(); });
  }

  ~Http1Connection() override {
    if (exchange_) exchange_->OnAbort(nullptr);
  }

  bool HasRoom(bool) const override { return stream_ && !exchange_ && !(used_ && stream_->end()); }
  bool serves_requests() const override {
    return stream_ && !retired_ && !(exchange_ && exchange_->streaming());
  }
  bool closed() const override { return !stream_; }

  void Start(HttpExchangePtr exchange) override {
    exchange_ = std::move(exchange);
    // HTTP/1.1 can abandon a request only by closing.
    exchange_->OnAbort([this] { Close(); });
    AwaitResponse();
    stream_->Write(Http1Text(exchange_->request(), route_));
  }

  void Retire() override {
    retired_ = true;
    if (!exchange_) Close();
  }

 private:
  void AwaitResponse() {
    parser_.emplace(exchange_->request().method == "HEAD" ? Http1Parser::Kind::kResponseWithoutBody
                                                          : Http1Parser::Kind::kResponse);
    head_delivered_ = false;
  }

  Result<> ReadSkippingInterimResponses() {
    while (true) {
      KSTAGE_TRY(parser_->Read(*stream_));
      if (!parser_->complete() || parser_->message().status >= 200) return {};
      AwaitResponse();
    }
  }

  void OnChange() {
    if (!exchange_) {
      if (stream_->end() || !stream_->input().empty()) Close();
      return;
    }
    const HttpExchangePtr exchange = exchange_;
    const Result<> read = ReadSkippingInterimResponses();
    Http1Parser::Message& message = parser_->message();
    if (parser_->has_head() && !std::exchange(head_delivered_, true)) {
      exchange->ReceiveHead(message.status, std::move(message.headers));
    }
    exchange->ReceiveBody(std::exchange(message.body, {}));
    if (closed()) return;
    if (!read) return OnFailure(read.error());
    if (!parser_->complete()) return;
    exchange->Finish({});
    exchange_.reset();
    used_ = true;
    if (retired_ || !parser_->keep_alive() || stream_->end() || !stream_->input().empty()) Close();
    pool_.OnConnectionChanged();
  }

  void OnFailure(const Error& cause) {
    // The server may have closed an idle connection just as the request left.
    if (used_ && !parser_->started() && exchange_->request().method == "GET") {
      exchange_->OnAbort(nullptr);
      pool_.GiveBack(exchange_, cause);
    } else {
      exchange_->Finish(std::unexpected(cause));
    }
    Close();
  }

  void Close() {
    stream_.reset();
    exchange_.reset();
    pool_.OnConnectionChanged();
  }

  Pool& pool_;
  std::unique_ptr<ByteStream> stream_;
  Route route_;
  HttpExchangePtr exchange_;
  std::optional<Http1Parser> parser_;
  bool head_delivered_ = false;
  bool used_ = false;
  bool retired_ = false;
};

}  // namespace

std::string Http1Text(const HttpRequest& request, const Route& route) {
  std::string text = fmt::format("{} {}{} HTTP/1.1\r\nhost: {}\r\n", request.method,
                                 route.forwarded() ? "http://" + route.server.authority() : "",
                                 request.target, route.authority());
  if (route.forwarded() && !route.proxy->credentials.empty())
    AppendHeaders({{"proxy-authorization", BasicAuthorization(route.proxy->credentials)}}, text);
  AppendHeaders(request.headers, text);
  if (request.method != "GET" || !request.body.empty())
    text += fmt::format("content-length: {}\r\n", request.body.size());
  text.append("\r\n").append(request.body);
  return text;
}

std::unique_ptr<HttpConnection> NewHttp1Connection(HttpConnection::Pool& pool,
                                                   std::unique_ptr<ByteStream> stream,
                                                   const Route& route) {
  return std::make_unique<Http1Connection>(pool, std::move(stream), route);
}

}  // namespace kstage
