#include "net/tunnel.h"

#include <array>

#include "net/http1_parser.h"

namespace kstage {
namespace {

class ConnectHandshake final : public TunnelHandshake {
 public:
  ConnectHandshake(ByteStream& stream, const Url& proxy, const HostPort& target) {
    std::string request = fmt::format("CONNECT {0} HTTP/1.1\r\nhost: {0}\r\n", target.ToString());
    if (!proxy.credentials.empty()) {
      AppendHeaders({{"proxy-authorization", BasicAuthorization(proxy.credentials)}}, request);
    }
    stream.Write(request + "\r\n");
  }

  Result<bool> Advance(ByteStream& stream) override {
    KSTAGE_TRY(parser_.Read(stream));
    if (!parser_.complete()) return false;
    const int status = parser_.message().status;
    if (status == 407) return Fail("the proxy wants a valid user and password (status 407)");
    if (status / 100 != 2) return Fail("the proxy refused the tunnel with status {}", status);
    return true;
  }

 private:
  Http1Parser parser_{Http1Parser::Kind::kResponseWithoutBody};
};

// RFC 1928, with the passwords of RFC 1929.
class SocksHandshake final : public TunnelHandshake {
 public:
  SocksHandshake(ByteStream& stream, const Url& proxy, HostPort target)
      : credentials_(proxy.credentials), target_(std::move(target)) {
    stream.Write(credentials_.empty() ? std::string{kVersion, 1, kAnonymous}
                                      : std::string{kVersion, 2, kAnonymous, kPassword});
  }

  Result<bool> Advance(ByteStream& stream) override {
    while (stream.input().size() >= 2 && awaiting_ != Awaiting::kConnection) {
      KSTAGE_TRY(awaiting_ == Awaiting::kMethod ? OnMethod(stream) : OnVerdict(stream));
      stream.Consume(2);
    }
    KSTAGE_ASSIGN(const bool open, OnConnection(stream));
    if (!open && stream.end()) return Fail("{}", stream.end_cause());
    return open;
  }

 private:
  enum class Awaiting { kMethod, kVerdict, kConnection };
  static constexpr char kVersion = 5;
  static constexpr char kAnonymous = 0;
  static constexpr char kPassword = 2;
  static constexpr char kIpv4 = 1;
  static constexpr char kName = 3;
  static constexpr char kIpv6 = 4;

  static std::string Counted(const std::string& text) {
    return static_cast<char>(text.size()) + text;
  }

  Result<> OnMethod(ByteStream& stream) {
    if (stream.input()[0] != kVersion) return Fail("the proxy does not speak SOCKS5");
    if (stream.input()[1] == kAnonymous) return RequestConnection(stream);
    if (stream.input()[1] != kPassword || credentials_.empty()) {
      return Fail("the proxy wants a user and password, or a method that kstage lacks");
    }
    const std::string user = credentials_.substr(0, credentials_.find(':'));
    const std::string password = credentials_.substr(user.size() + 1);
    if (user.size() > 255 || password.size() > 255) {
      return Fail("a SOCKS5 user or password has at most 255 bytes");
    }
    stream.Write('\1' + Counted(user) + Counted(password));
    awaiting_ = Awaiting::kVerdict;
    return {};
  }

  Result<> OnVerdict(ByteStream& stream) {
    if (stream.input()[1] != 0) return Fail("the proxy rejected the user and password");
    return RequestConnection(stream);
  }

  Result<> RequestConnection(ByteStream& stream) {
    const std::optional<std::string> ip = ParseIpAddress(target_.host);
    std::string request{kVersion, 1, 0};
    request += ip ? (ip->size() == 4 ? kIpv4 : kIpv6) + *ip : kName + Counted(target_.host);
    request += {static_cast<char>(target_.port >> 8), static_cast<char>(target_.port & 0xFF)};
    stream.Write(request);
    awaiting_ = Awaiting::kConnection;
    return {};
  }

  static Result<bool> OnConnection(ByteStream& stream) {
    static constexpr std::array kRefusals = {"general failure", "not allowed by its rules",
                                             "network unreachable", "host unreachable",
                                             "connection refused"};
    const std::string_view reply = stream.input();
    if (reply.size() < 5) return false;
    if (const auto code = static_cast<unsigned char>(reply[1]); code != 0) {
      return Fail("the proxy refused the tunnel: {}",
                  kRefusals[code <= kRefusals.size() ? code - 1 : 0]);
    }
    const size_t address = reply[3] == kIpv4   ? 4
                           : reply[3] == kIpv6 ? 16
                                               : 1 + static_cast<unsigned char>(reply[4]);
    if (reply.size() < address + 6) return false;
    stream.Consume(address + 6);
    return true;
  }

  std::string credentials_;
  HostPort target_;
  Awaiting awaiting_ = Awaiting::kMethod;
};

}  // namespace

std::unique_ptr<TunnelHandshake> TunnelHandshake::Start(ByteStream& stream, const Url& proxy,
                                                        const HostPort& target) {
  if (proxy.scheme.starts_with("socks5")) {
    return std::make_unique<SocksHandshake>(stream, proxy, target);
  }
  return std::make_unique<ConnectHandshake>(stream, proxy, target);
}

}  // namespace kstage
