#include "controllers/pod_probe_marker/cri_messages.h"
#include "fuzz/targets.h"
#include "kubelet/ip_address.h"
#include "net/http1_parser.h"
#include "net/multiplexer.h"
#include "net/proxy_environment.h"
#include "net/request_target.h"
#include "net/tunnel.h"
#include "net/url.h"

namespace kstage::fuzz {
namespace {

// No socket is behind it.
class FedStream final : public ByteStream {
 public:
  explicit FedStream(EventLoop& loop) : ByteStream(loop) {}

  using ByteStream::AddInput;
  using ByteStream::End;
  void Write(std::string_view /*bytes*/) override {}
  bool congested() const override { return false; }
  void EndOutput() override {}

 private:
  void ResumeInput() override {}
};

// The body of the first message, if that is whole.
std::optional<std::string> ReadMessage(Http1Parser::Kind kind, std::string_view input,
                                       size_t step) {
  EventLoop loop;
  FedStream stream(loop);
  Http1Parser parser(kind);
  for (size_t at = 0; !parser.complete() && !stream.end(); at += step) {
    at < input.size() ? stream.AddInput(input.substr(at, step)) : stream.End({});
    if (!parser.Read(stream)) return std::nullopt;
  }
  if (!parser.complete()) return std::nullopt;
  return parser.message().body;
}

void Http1(std::string_view input) {
  using enum Http1Parser::Kind;
  for (const Http1Parser::Kind kind : {kRequest, kResponse, kResponseWithoutBody}) {
    const auto at_once = ReadMessage(kind, input, input.size() + 1);
    const auto in_pieces = ReadMessage(kind, input, 7);
    Require(!at_once || !in_pieces || at_once == in_pieces);
  }
}

// What arrives on each stream of a connection. The streams answer in kind.
template <typename Accept>
std::vector<std::string> Demultiplex(const Accept& accept, std::string_view input, size_t step) {
  EventLoop loop;
  FedStream transport(loop);
  std::unique_ptr<Multiplexer> connection;
  std::vector<std::unique_ptr<ByteStream>> streams;
  bool ended = false;
  const auto keep = [&](const HttpHeaders& /*headers*/, std::unique_ptr<ByteStream> stream) {
    streams.push_back(std::move(stream));
  };
  connection = accept(loop, transport, Multiplexer::Callbacks{keep, [&] { ended = true; }});
  // NOLINTNEXTLINE(bugprone-infinite-loop): the callback ends it.
  for (size_t at = 0; !ended; at += step) {
    at < input.size() ? transport.AddInput(input.substr(at, step)) : transport.End({});
    loop.RunUntil([] { return true; }, loop.Now());
  }
  std::vector<std::string> received;
  for (const std::unique_ptr<ByteStream>& stream : streams) {
    stream->Write(received.emplace_back(stream->input()));
    Require(received.back().size() <= input.size());
  }
  return received;
}

void Spdy(std::string_view input) {
  Require(Demultiplex(AcceptSpdy, input, input.size() + 1) == Demultiplex(AcceptSpdy, input, 7));
}

void WebSocket(std::string_view input) {
  for (const bool base64 : {false, true}) {
    const auto accept = [&](EventLoop& loop, ByteStream& transport, Multiplexer::Callbacks calls) {
      return AcceptWebSocket(loop, transport, base64, {{0}, {1, {}, ""}, {4}}, std::move(calls));
    };
    const auto at_once = Demultiplex(accept, input, input.size() + 1);
    const auto in_pieces = Demultiplex(accept, input, 7);
    // Of a message that is cut short or not in base64, a part may have been passed on.
    Require(base64 || at_once == in_pieces);
  }
}

// The input is a proxy's answers, or else NO_PROXY.
void Proxies(std::string_view input) {
  static EventLoop loop;
  const Url server = Url::Parse("https://a.example:6443").value();
  for (const char* proxy : {"http://proxy.example", "socks5://u:p@proxy.example"}) {
    FedStream stream(loop);
    const auto tunnel = TunnelHandshake::Start(stream, Url::Parse(proxy).value(), server.address);
    for (size_t at = 0; tunnel->Advance(stream) == false; at += 3) {
      Require(!stream.end());
      at < input.size() ? stream.AddInput(input.substr(at, 3)) : stream.End({});
    }
  }
  loop.RunUntil([] { return true; }, loop.Now());
  const auto variables = [&](const std::string& name) {
    return std::string(name == "NO_PROXY" ? input : "http://proxy.example");
  };
  Require(ProxyFromEnvironment(server, variables).has_value());
}

void Cri(std::string_view input) {
  Require(probes::cri::NewestContainer(input, "app").value_or("").size() <= input.size());
  const auto container = probes::cri::ContainerFrom(input);
  const auto outcome = probes::cri::OutcomeFrom(input);
  Require(container || !container.error().message.empty());
  Require(outcome || !outcome.error().message.empty());
}

void Urls(std::string_view input) {
  if (const Result<Url> url = Url::Parse(input)) {
    // It goes into a request line and a header as it is.
    const std::string printed = url->ToString();
    Require(printed.find_first_of(std::string_view(" \r\n\0", 4)) == std::string::npos);
    const Result<Url> again = Url::Parse(printed);
    Require(again && again->address.host == url->address.host);
  }
  if (const Result<HostPort> address = HostPort::Parse(input)) {
    Require(HostPort::Parse(address->ToString()).has_value());
  }
  if (const Result<RequestTarget> target = RequestTarget::Parse(input)) {
    Require(target->segments.size() <= input.size() + 1);
  }
  if (const auto ip = kubelet::ParseIp(input))
    Require(kubelet::ParseIp(kubelet::FormatIp(*ip)) == ip);
  if (const auto cidr = kubelet::Cidr::Parse(input)) Require(cidr->Contains(cidr->written));
}

constexpr Target kWireTargets[] = {{"cri", Cri},   {"http1", Http1}, {"proxy", Proxies},
                                   {"spdy", Spdy}, {"url", Urls},    {"websocket", WebSocket}};

}  // namespace

std::span<const Target> WireTargets() { return kWireTargets; }

}  // namespace kstage::fuzz
