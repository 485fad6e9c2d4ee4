#include "controllers/pod_probe_marker/cri_messages.h"
#include "fuzz/targets.h"
#include "kubelet/ip_address.h"
#include "net/http1_parser.h"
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
std::optional<std::string> ReadMessage(Http1Parser::Kind kind, std::string_view input, size_t step) {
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
  if (const auto ip = kubelet::ParseIp(input)) Require(kubelet::ParseIp(kubelet::FormatIp(*ip)) == ip);
  if (const auto cidr = kubelet::Cidr::Parse(input)) Require(cidr->Contains(cidr->written));
}

constexpr Target kTargets[] = {{"cri", Cri}, {"http1", Http1}, {"url", Urls}};

}  // namespace

std::span<const Target> WireTargets() { return kTargets; }

}  // namespace kstage::fuzz
