#include "net/http_server.h"

#include "base/file.h"
#include "net/http1_parser.h"
#include "net/http2_service.h"
#include "net/tcp.h"
#include "net/tls_stream.h"

namespace kstage {
namespace {

constexpr char kTlsHandshakeByte = 0x16;

std::string_view ReasonPhrase(int status) {
  static constexpr std::pair<int, std::string_view> kPhrases[] = {{101, "Switching Protocols"},
                                                                  {200, "OK"},
                                                                  {201, "Created"},
                                                                  {400, "Bad Request"},
                                                                  {401, "Unauthorized"},
                                                                  {403, "Forbidden"},
                                                                  {404, "Not Found"},
                                                                  {405, "Method Not Allowed"},
                                                                  {409, "Conflict"},
                                                                  {413, "Content Too Large"},
                                                                  {422, "Unprocessable Entity"},
                                                                  {500, "Internal Server Error"},
                                                                  {503, "Service Unavailable"}};
  for (const auto& [code, phrase] : kPhrases) {
    if (code == status) return phrase;
  }
  return "";
}

Result<TlsIdentity> LoadIdentity(const HttpServerOptions& options) {
  const std::string& certificate_file = options.tls_certificate_file;
  const std::string& key_file = options.tls_key_file;
  if (certificate_file.empty() && key_file.empty() && !options.default_identity.empty()) {
    return options.default_identity;
  }
  if (certificate_file.empty() || key_file.empty()) {
    return Fail("serving TLS takes both a certificate file and a key file");
  }
  TlsIdentity identity;
  KSTAGE_ASSIGN(identity.certificate, ReadFile(certificate_file));
  KSTAGE_ASSIGN(identity.key, ReadFile(key_file));
  return identity;
}

Result<TlsContext> LoadTls(const HttpServerOptions& options) {
  KSTAGE_ASSIGN(const TlsIdentity identity, LoadIdentity(options));
  Result<TlsContext> tls = TlsContext::ForServer(identity, options.default_client_authorities);
  if (!tls) {
    return Fail("{} and {}: {}", options.tls_certificate_file, options.tls_key_file,
                tls.error().message);
  }
  if (options.client_ca_file.empty()) return tls;
  KSTAGE_ASSIGN(const std::string authorities, ReadFile(options.client_ca_file));
  if (authorities.empty()) return Fail("{} is empty", options.client_ca_file);
  tls = TlsContext::ForServer(identity, authorities);
  if (!tls) return Fail("{}: {}", options.client_ca_file, tls.error().message);
  return tls;
}

}  // namespace

std::string FormatHead(int status, const HttpHeaders& headers) {
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", status, ReasonPhrase(status));
  AppendHeaders(headers, head);
  return head + "\r\n";
}

// As an outlet, it takes the response to its latest HTTP/1.1 request.
class HttpServer::Connection final : HttpOutlet {
 public:
  using Slot = std::list<std::unique_ptr<Connection>>::iterator;

  Connection(HttpServer& server, Slot slot, std::unique_ptr<ByteStream> stream)
      : server_(server), slot_(slot), stream_(std::move(stream)), deadline_(server.loop_) {
    AwaitRequest();
    stream_->Hurry();
    stream_->Listen([this] { ChooseProtocol(); });
  }

  ~Connection() override {
    feeding_ = false;
    Account(0);
    server_.open_replies_ -= open_replies_;
  }

  size_t buffered() const { return buffered_; }

 private:
  auto& home() { return open_replies_ > 0 ? server_.sessions_ : server_.connections_; }

  void Close() { home().erase(slot_); }

  // It moves to the end of its list, so the oldest connection is the one that was idle longest.
  void SetOpenReplies(size_t count) {
    auto& before = home();
    server_.open_replies_ += count - std::exchange(open_replies_, count);
    home().splice(home().end(), before, slot_);
    if (count > 0) {
      deadline_.Cancel();
    } else {
      deadline_.After(server_.options_.timeout, [this] { Close(); });
    }
  }

  void Account(size_t body_size) {
    server_.buffered_ = server_.buffered_ - std::exchange(buffered_, body_size) + body_size;
  }

  ServerRequest AsReceived(HttpRequest request) {
    if (tls_ != nullptr && !client_) client_ = tls_->VerifiedPeer();
    return {std::move(request), tls_ != nullptr, client_};
  }

  std::optional<HttpResponse> Screen(const HttpRequest& head) {
    return server_.options_.screen ? server_.options_.screen(AsReceived(head)) : std::nullopt;
  }

  HttpReply Handle(HttpRequest request) {
    HttpReply reply = server_.handler_(AsReceived(std::move(request)));
    if (std::holds_alternative<HttpResponse>(reply) ||
        server_.open_replies_ < server_.options_.max_sessions) {
      return reply;
    }
    return HttpResponse::Text(503, "too many streams are open\n");
  }

  void StartHttp2() {
    http2_ = Http2Service::Start(server_.loop_, *stream_,
                                 {.screen = std::bind_front(&Connection::Screen, this),
                                  .max_body_size = server_.options_.max_body_size,
                                  .max_buffered_size = server_.options_.max_buffered_size,
                                  .handler = std::bind_front(&Connection::Handle, this),
                                  .on_activity = std::bind_front(&Connection::SetOpenReplies, this),
                                  .on_end = [this] { deadline_.After(0s, [this] { Close(); }); }});
  }

  void AwaitBody(const Http1Parser::Message& message) {
    if (!std::exchange(screened_, true)) {
      std::optional<HttpResponse> refusal =
          Screen({message.method, message.target, message.headers});
      if (refusal) return Send(*std::move(refusal), false);
    }
    Account(message.body.size());
    server_.MakeRoomForBodyOf(*this);
  }

  void AwaitRequest() {
    Account(0);
    screened_ = false;
    parser_.emplace(Http1Parser::Kind::kRequest);
    SetOpenReplies(0);
  }

  void ChooseProtocol() {
    if (stream_->input().empty() && !stream_->end()) return;
    if (server_.tls_ && stream_->input().starts_with(kTlsHandshakeByte)) {
      auto tls = TlsStream::Accept(server_.loop_, std::move(stream_), *server_.tls_);
      tls_ = tls.get();
      stream_ = std::move(tls);
      stream_->Hurry();
    }
    stream_->Listen([this] { Serve(); });
  }

  // Answers one request in a task, and none while the client is behind with reading.
  void Serve() {
    if (tls_ != nullptr && tls_->established() && tls_->speaks_http2()) return StartHttp2();
    if (stream_->congested()) return;
    const Result<> read = parser_->Read(*stream_);
    Http1Parser::Message& message = parser_->message();
    if (!read && stream_->end()) return Close();
    if (!read) return Send(HttpResponse::Text(400, read.error().message + "\n"), false);
    if (message.body.size() > server_.options_.max_body_size) {
      return Send(HttpResponse::Text(413, "the body is too large\n"), false);
    }
    if (!parser_->has_head()) return;
    if (!parser_->complete()) return AwaitBody(message);
    Account(0);
    HttpReply reply = Handle({message.method, std::move(message.target), std::move(message.headers),
                              std::move(message.body)});
    if (auto* response = std::get_if<HttpResponse>(&reply)) {
      return Send(std::move(*response), parser_->keep_alive());
    }
    SetOpenReplies(1);
    if (auto* start = std::get_if<HttpFeed::Start>(&reply)) return StartFeed(std::move(*start));
    session_ = std::get<HttpSession::Start>(reply)(*stream_, [this] { ProceedSoon(false); });
  }

  void StartFeed(HttpFeed::Start start) {
    feeding_ = true;
    stream_->Listen([this] {
      if (stream_->end()) return Close();
      if (feeding_ && !congested()) feed_->OnRoom();
    });
    feed_ = start(*this);
  }

  bool wants_body() { return parser_->message().method != "HEAD"; }

  void Respond(HttpResponse response) override {
    if (!feeding_) return;
    WriteWhole(std::move(response), parser_->keep_alive());
    ProceedSoon(parser_->keep_alive());
  }

  void Begin(int status, const HttpHeaders& headers) override {
    if (!CheckHeaders(headers)) Abort();
    if (!feeding_) return;
    HttpHeaders all{{"transfer-encoding", "chunked"}};
    all.append_range(headers);
    stream_->Write(FormatHead(status, all));
    if (!wants_body()) ProceedSoon(parser_->keep_alive());
  }

  void Write(std::string_view bytes) override {
    if (feeding_ && !bytes.empty())
      stream_->Write(fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes));
  }

  void End() override {
    if (!feeding_) return;
    stream_->Write("0\r\n\r\n");
    ProceedSoon(parser_->keep_alive());
  }

  void Abort() override {
    if (feeding_) ProceedSoon(false);
  }

  bool congested() const override { return stream_->congested(); }

  void WriteWhole(HttpResponse response, bool keep_alive) {
    if (const Result<> valid = CheckHeaders(response.headers); !valid) {
      response = HttpResponse::Text(500, valid.error().message + "\n");
    }
    HttpHeaders headers{{"content-length", std::to_string(response.body.size())},
                        {"connection", keep_alive ? "keep-alive" : "close"}};
    headers.append_range(response.headers);
    stream_->Write(FormatHead(response.status, headers)
                       .append(wants_body() ? response.body : std::string_view()));
  }

  void Send(HttpResponse response, bool keep_alive) {
    WriteWhole(std::move(response), keep_alive);
    Proceed(keep_alive);
  }

  void ProceedSoon(bool keep_alive) {
    feeding_ = false;
    deadline_.After(0s, [this, keep_alive] { Proceed(keep_alive); });
  }

  void Proceed(bool keep_alive) {
    feed_.reset();
    session_.reset();
    AwaitRequest();
    stream_->Listen([this, keep_alive] {
      if (!keep_alive) return Linger();
      Serve();
    });
  }

  // Closing with input unread would reset the connection, and could cost the client its answer.
  void Linger() {
    stream_->Consume(stream_->input().size());
    if (stream_->congested()) return;
    if (stream_->end()) return Close();
    if (!std::exchange(output_ended_, true)) stream_->EndOutput();
  }

  HttpServer& server_;
  Slot slot_;
  std::unique_ptr<ByteStream> stream_;
  std::optional<Http1Parser> parser_;
  bool screened_ = false;
  size_t buffered_ = 0;
  bool output_ended_ = false;
  TlsStream* tls_ = nullptr;  // The same as stream_, if that is TLS.
  Timer deadline_;
  std::shared_ptr<const TlsSubject> client_;
  size_t open_replies_ = 0;
  bool feeding_ = false;
  std::unique_ptr<HttpFeed> feed_;
  std::unique_ptr<HttpSession> session_;
  std::unique_ptr<Http2Service> http2_;
};

HttpServer::HttpServer(EventLoop& loop, HttpServerOptions options, Handler handler)
    : loop_(loop), options_(std::move(options)), handler_(std::move(handler)) {}

HttpServer::~HttpServer() = default;

Result<std::unique_ptr<HttpServer>> HttpServer::Listen(EventLoop& loop, HttpServerOptions options,
                                                       Handler handler) {
  const Result<HostPort> address = HostPort::Parse(options.address);
  if (!address) return Fail("cannot listen on {:?}: {}", options.address, address.error().message);
  std::optional<TlsContext> tls;
  if (!options.tls_certificate_file.empty() || !options.tls_key_file.empty() ||
      !options.default_identity.empty() || !options.client_ca_file.empty()) {
    KSTAGE_ASSIGN(tls, LoadTls(options));
    if (options.http2) tls->OfferHttp2();
  }
  std::unique_ptr<HttpServer> server(new HttpServer(loop, std::move(options), std::move(handler)));
  server->tls_ = std::move(tls);
  KSTAGE_ASSIGN(
      server->listener_,
      TcpListener::Listen(loop, *address, std::bind_front(&HttpServer::Accept, &*server)));
  return server;
}

uint16_t HttpServer::port() const { return listener_->port(); }

bool HttpServer::on_loopback() const { return listener_->on_loopback(); }

void HttpServer::MakeRoomForBodyOf(const Connection& connection) {
  auto other = connections_.begin();
  while (buffered_ > options_.max_buffered_size && other != connections_.end()) {
    const bool spared = other->get() == &connection || (*other)->buffered() == 0;
    other = spared ? std::next(other) : connections_.erase(other);
  }
}

void HttpServer::Accept(std::unique_ptr<ByteStream> stream) {
  // Refusing the newcomer instead would let idle connections lock out a health probe.
  if (!connections_.empty() && connections_.size() >= options_.max_connections) {
    connections_.pop_front();
  }
  const auto slot = connections_.emplace(connections_.end());
  *slot = std::make_unique<Connection>(*this, slot, std::move(stream));
}

}  // namespace kstage
