#include "real/loopback_proxy.h"

#include "net/http1_parser.h"
#include "net/tls_stream.h"
#include "support/values.h"

namespace kstage::testing {

// Each SOCKS message is taken to arrive whole, which holds on loopback.
class LoopbackProxy::Tunnel {
 public:
  Tunnel(LoopbackProxy& proxy, std::unique_ptr<ByteStream> client)
      : proxy_(proxy), client_(std::move(client)) {
    Expect(&Tunnel::OnFirstMessage);
  }

 private:
  void Expect(void (Tunnel::*step)()) {
    client_->Listen([this, step] {
      if (!client_->input().empty()) (this->*step)();
    });
  }

  std::string Take() {
    std::string message(client_->input());
    client_->Consume(message.size());
    return message;
  }

  void OnFirstMessage() {
    if (client_->input()[0] != 5) return Expect(&Tunnel::OnConnectRequest);
    Take();
    const bool open = proxy_.credentials_.empty();
    client_->Write(std::string{5, open ? '\0' : '\2'});
    Expect(open ? &Tunnel::OnSocksRequest : &Tunnel::OnSocksPassword);
  }

  void OnSocksPassword() {
    std::string message = Take();
    message[2 + message[1]] = ':';
    const bool valid = message.substr(2) == proxy_.credentials_;
    client_->Write(std::string{1, valid ? '\0' : '\1'});
    if (valid) Expect(&Tunnel::OnSocksRequest);
  }

  void OnSocksRequest() {
    const std::string message = Take();
    const auto byte = [&](size_t i) { return static_cast<unsigned char>(message[i]); };
    const std::string host = byte(3) == 3
                                 ? message.substr(5, byte(4))
                                 : fmt::format("{}.{}.{}.{}", byte(4), byte(5), byte(6), byte(7));
    const uint16_t port = byte(message.size() - 2) << 8 | byte(message.size() - 1);
    Connect({host, port}, {5, 0, 0, 1, 0, 0, 0, 0, 0, 0}, {5, 5, 0, 1, 0, 0, 0, 0, 0, 0});
  }

  void OnConnectRequest() {
    Must(parser_.Read(*client_));
    if (!parser_.complete()) return;
    const std::string& wanted = proxy_.credentials_;
    if (!wanted.empty() && FindHeader(parser_.message().headers, "proxy-authorization") !=
                               BasicAuthorization(wanted)) {
      return client_->Write("HTTP/1.1 407 No\r\ncontent-length: 0\r\n\r\n");
    }
    Connect(Must(HostPort::Parse(parser_.message().target)), "HTTP/1.1 200 OK\r\n\r\n",
            "HTTP/1.1 502 No\r\ncontent-length: 0\r\n\r\n");
  }

  void Connect(const HostPort& target, const std::string& granted, const std::string& refused) {
    client_->Listen(nullptr);
    connector_.emplace(proxy_.loop_, HostPort{"127.0.0.1", target.port},
                       [=, this](Result<std::unique_ptr<ByteStream>> server) {
                         client_->Write(server ? granted : refused);
                         if (!server) return;
                         proxy_.targets_.push_back(target.ToString());
                         server_ = *std::move(server);
                         client_->Listen([this] { Relay(*client_, *server_); });
                         server_->Listen([this] { Relay(*server_, *client_); });
                       });
  }

  static void Relay(ByteStream& from, ByteStream& to) {
    if (!from.input().empty()) to.Write(from.input());
    from.Consume(from.input().size());
    if (from.end() && !to.congested()) to.EndOutput();
  }

  LoopbackProxy& proxy_;
  std::unique_ptr<ByteStream> client_;
  std::unique_ptr<ByteStream> server_;
  Http1Parser parser_{Http1Parser::Kind::kRequest};
  std::optional<TcpConnector> connector_;
};

LoopbackProxy::LoopbackProxy(EventLoop& loop, std::string credentials,
                             std::optional<TlsContext> tls)
    : loop_(loop), credentials_(std::move(credentials)), tls_(std::move(tls)) {
  listener_ =
      Must(TcpListener::Listen(loop, {"127.0.0.1", 0}, [this](std::unique_ptr<ByteStream> client) {
        if (tls_) client = TlsStream::Accept(loop_, std::move(client), *tls_);
        tunnels_.emplace_back(*this, std::move(client));
      }));
}

LoopbackProxy::~LoopbackProxy() = default;

}  // namespace kstage::testing
