#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <array>
#include <map>

#include "endpoint/streams.h"
#include "endpoint/upgrade.h"
#include "net/piped_process.h"
#include "net/tcp.h"

namespace kstage::endpoint {
namespace {

using ItemFor = std::function<Result<Value>(uint16_t)>;

constexpr std::array<std::string_view, 1> kForwardProtocols{"portforward.k8s.io"};
// Their channels must stay below the numbers that mean something else.
constexpr size_t kMostWebSocketPorts = 32;

Result<uint16_t> ParsePort(std::string_view text) {
  uint32_t port = 0;
  if (!absl::SimpleAtoi(text, &port) || port == 0 || port > UINT16_MAX) {
    return Fail("{:?} is not a port", text);
  }
  return port;
}

// One connection: a stream for its data, one for an error, and what the rule puts behind them.
class Forward {
 public:
  // `done` runs as a task of its own, and may destroy this object.
  Forward(EventLoop& loop, const ItemFor& item_for, std::function<void()> done)
      : loop_(loop), item_for_(item_for), done_(std::move(done)), timer_(loop) {
    timer_.After(kTimeToOpen, done_);
  }

  void Add(const HttpHeaders& headers, std::unique_ptr<Substream> stream) {
    std::unique_ptr<Substream>& slot = FindHeader(headers, "streamtype") == "data" ? data_ : error_;
    if (slot) return;
    slot = std::move(stream);
    if (!data_ || !error_) return;
    if (const Result<> started = Start(FindHeader(headers, "port")); !started) {
      Finish(started.error().message);
    }
  }

 private:
  Result<> Start(std::string_view port_text) {
    KSTAGE_ASSIGN(const uint16_t port, ParsePort(port_text));
    KSTAGE_ASSIGN(const Value item, item_for_(port));
    if (!item["command"].empty()) return Run(item["command"]);
    const Value& target = item["target"];
    if (target.is_null()) return Fail("the rule for port {} has no command or target", port);
    Dial({std::string(target["address"].str()), static_cast<uint16_t>(target["port"].integer())});
    return {};
  }

  Result<> Run(const Value& command) {
    PipedProcess::Options options;
    for (const Value& word : command.items()) options.process.command.emplace_back(word.str());
    KSTAGE_ASSIGN(process_, PipedProcess::Start(loop_, options, [this] { Step(); }));
    process_->errors().Listen([this] { Relay(process_->errors(), nullptr); });
    Join(process_->stream());
    return {};
  }

  void Dial(const HostPort& address) {
    const std::string failure = "cannot connect to " + address.ToString() + ": ";
    timer_.After(kTimeToOpen, [this, failure] { Finish(failure + "no answer came in time"); });
    connector_.emplace(loop_, address, [this, failure](Result<std::unique_ptr<ByteStream>> socket) {
      if (!socket) return Finish(failure + socket.error().message);
      socket_ = *std::move(socket);
      Join(*socket_);
    });
  }

  void Join(ByteStream& target) {
    if (finished_) return;
    timer_.Cancel();
    target_ = &target;
    target.Listen([this] { Step(); });
    data_->Listen([this] { Step(); });
    error_->Listen([this] { Relay(*error_, nullptr); });
  }

  // The caller may end its half and still wait for an answer; the target's end is the end.
  void Step() {
    if (finished_) return;
    if (Relay(*data_, target_) && !target_->congested() && !std::exchange(half_closed_, true)) {
      target_->EndOutput();
    }
    const bool answered = Relay(*target_, data_.get()) && !data_->congested();
    if (data_->abandoned()) return Finish("");
    const std::optional<int> exit_code = process_ ? process_->exit_code() : 0;
    if (!answered || !exit_code) return;
    Finish(exit_code == 0 ? "" : fmt::format("the command ended with exit code {}", *exit_code));
  }

  void Finish(std::string_view error) {
    if (std::exchange(finished_, true)) return;
    error_->Write(error);
    timer_.After(0s, done_);
  }

  EventLoop& loop_;
  const ItemFor& item_for_;
  std::function<void()> done_;
  Timer timer_;
  std::unique_ptr<Substream> error_;
  std::unique_ptr<Substream> data_;
  std::optional<TcpConnector> connector_;
  std::unique_ptr<ByteStream> socket_;
  std::unique_ptr<PipedProcess> process_;
  ByteStream* target_ = nullptr;
  bool half_closed_ = false;
  bool finished_ = false;
};

class PortForwardSession final : public HttpSession {
 public:
  PortForwardSession(EventLoop& loop, ByteStream& client, std::function<void()> done,
                     const Upgrade& upgrade, ItemFor item_for)
      : loop_(loop),
        done_(std::move(done)),
        item_for_(std::move(item_for)),
        websocket_(upgrade.websocket),
        connection_(upgrade.Accept(
            loop, client, {std::bind_front(&PortForwardSession::OnStream, this), done_})) {}

 private:
  void OnStream(const HttpHeaders& headers, std::unique_ptr<Substream> stream) {
    const std::string id(FindHeader(headers, "requestid"));
    const auto remove = [this, id] {
      forwards_.erase(id);
      // Under WebSocket, no others can follow.
      if (websocket_ && forwards_.empty()) done_();
    };
    forwards_.try_emplace(id, loop_, item_for_, remove)
        .first->second.Add(headers, std::move(stream));
  }

  EventLoop& loop_;
  std::function<void()> done_;
  ItemFor item_for_;
  bool websocket_;
  std::unique_ptr<Multiplexer> connection_;
  std::map<std::string, Forward> forwards_;
};

// Two for each port, and each starts with that port, lowest byte first.
Result<std::vector<WebSocketChannel>> ChannelsFor(const RequestTarget& target) {
  std::vector<WebSocketChannel> channels;
  for (const std::string& list : target.All("port")) {
    for (const std::string_view text : absl::StrSplit(list, ',')) {
      KSTAGE_ASSIGN(const uint16_t port, ParsePort(text));
      const std::string id = std::to_string(channels.size());
      for (const char* type : {"data", "error"}) {
        channels.push_back({static_cast<uint8_t>(channels.size()),
                            {{"streamtype", type}, {"port", std::string(text)}, {"requestid", id}},
                            std::string{static_cast<char>(port), static_cast<char>(port >> 8)}});
      }
    }
  }
  if (channels.empty() || channels.size() > 2 * kMostWebSocketPorts) {
    return Fail("name from 1 to {} ports", kMostWebSocketPorts);
  }
  return channels;
}

}  // namespace

Result<HttpSession::Start> ServePortForward(const StreamRequest& request, ItemFor item_for) {
  KSTAGE_ASSIGN(Upgrade upgrade, Upgrade::Negotiate(request.headers, kForwardProtocols));
  if (upgrade.websocket) {
    KSTAGE_ASSIGN(upgrade.channels, ChannelsFor(request.target));
  }
  return [&loop = request.loop, upgrade, item_for = std::move(item_for)](
             ByteStream& client, std::function<void()> done) {
    return std::make_unique<PortForwardSession>(loop, client, std::move(done), upgrade, item_for);
  };
}

}  // namespace kstage::endpoint
