#include "endpoint/upgrade.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "net/http_server.h"

namespace kstage::endpoint {
namespace {

constexpr auto kWebSocketProtocols = std::to_array<std::string_view>(
    {"v5.channel.k8s.io", "v4.channel.k8s.io", "v4.base64.channel.k8s.io", "channel.k8s.io",
     "base64.channel.k8s.io"});

std::vector<std::string_view> Offers(const HttpHeaders& request, std::string_view header) {
  std::vector<std::string_view> offers;
  for (const auto& [name, value] : request) {
    if (name != header) continue;
    for (const std::string_view offer : absl::StrSplit(value, ',', absl::SkipWhitespace())) {
      offers.push_back(absl::StripAsciiWhitespace(offer));
    }
  }
  return offers;
}

}  // namespace

Result<Upgrade> Upgrade::Negotiate(const HttpHeaders& request,
                                   std::span<const std::string_view> spdy_protocols) {
  const std::string wanted = absl::AsciiStrToLower(FindHeader(request, "upgrade"));
  const std::string_view key = FindHeader(request, "sec-websocket-key");
  const bool websocket = wanted == "websocket" && !key.empty();
  if (!websocket && wanted != "spdy/3.1") {
    return Fail("this route needs an upgrade to SPDY/3.1 or WebSocket");
  }
  Upgrade upgrade{
      .websocket = websocket,
      .answer = {{"connection", "Upgrade"}, {"upgrade", websocket ? "websocket" : "SPDY/3.1"}}};
  if (websocket) upgrade.answer.emplace_back("sec-websocket-accept", WebSocketAccept(key));

  const std::string header = websocket ? "sec-websocket-protocol" : "x-stream-protocol-version";
  const std::vector<std::string_view> offers = Offers(request, header);
  if (offers.empty()) return upgrade;
  const std::span<const std::string_view> known = websocket ? kWebSocketProtocols : spdy_protocols;
  const auto choice = std::ranges::find_first_of(offers, known);
  if (choice == offers.end()) return Fail("the protocol must be one of {}", fmt::join(known, ", "));
  upgrade.protocol = *choice;
  upgrade.answer.emplace_back(header, *choice);
  return upgrade;
}

std::unique_ptr<Multiplexer> Upgrade::Accept(EventLoop& loop, ByteStream& transport,
                                             Multiplexer::Callbacks callbacks) const {
  transport.Write(FormatHead(101, answer));
  if (!websocket) return AcceptSpdy(loop, transport, std::move(callbacks));
  return AcceptWebSocket(loop, transport, protocol.contains("base64"), channels,
                         std::move(callbacks));
}

bool Relay(ByteStream& from, ByteStream* to) {
  if (!from.input().empty() && (to == nullptr || !to->congested())) {
    if (to != nullptr) to->Write(from.input());
    from.Consume(from.input().size());
  }
  return from.end() && from.input().empty();
}

}  // namespace kstage::endpoint
