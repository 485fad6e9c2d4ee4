#include <absl/strings/escaping.h>
#include <openssl/sha.h>

#include <array>

#include "net/big_endian.h"
#include "net/multiplexer.h"

namespace kstage {
namespace {

enum Opcode : uint8_t {
  kContinuation = 0,
  kText = 1,
  kBinary = 2,
  kClose = 8,
  kPingFrame = 9,
  kPong = 10,
};
constexpr uint8_t kHighBit = 0x80;
constexpr size_t kLongestShortLength = 125;
constexpr uint8_t kLengthIn16Bits = 126;
constexpr uint8_t kLengthIn64Bits = 127;
constexpr uint16_t kNormalClosure = 1000;
// A message on this channel names another, whose input has ended.
constexpr uint8_t kEndSignal = 255;
constexpr uint8_t kNoChannel = 254;

class WebSocket final : public Multiplexer {
 public:
  WebSocket(EventLoop& loop, ByteStream& transport, bool base64,
            std::vector<WebSocketChannel> channels, Callbacks callbacks)
      : Multiplexer(loop, transport, std::move(callbacks)),
        base64_(base64),
        unopened_(std::move(channels)) {}
  ~WebSocket() override { SendFrame(kClose, ToBigEndian(kNormalClosure, 2)); }

 private:
  struct Frame {
    uint8_t opcode = 0;
    bool last = false;
    std::string mask;
    uint64_t length = 0;
    uint64_t taken = 0;
  };

  Result<bool> ReadSome() override {
    for (const WebSocketChannel& channel : std::exchange(unopened_, {})) {
      if (channel.greeting) SendData(channel.number, *channel.greeting);
      Open(channel.number, channel.headers);
    }
    if (!frame_) return ReadHead();
    return frame_->opcode >= kClose ? ReadControl() : ReadData();
  }

  Result<bool> ReadHead() {
    const std::string_view input = transport().input();
    if (input.size() < 2) return false;
    const uint8_t first = input[0];
    const uint8_t second = input[1];
    if ((second & kHighBit) == 0) return Fail("a WebSocket frame is not masked");
    const uint8_t length = second & ~kHighBit;
    const size_t extra = length == kLengthIn64Bits ? 8 : length == kLengthIn16Bits ? 2 : 0;
    if (input.size() < 2 + extra + 4) return false;
    // The reserved bits count as part of the opcode, and so are refused with it.
    frame_ = {.opcode = static_cast<uint8_t>(first & ~kHighBit),
              .last = (first & kHighBit) != 0,
              .mask = std::string(input.substr(2 + extra, 4)),
              .length = extra == 0 ? length : FromBigEndian(input.substr(2, extra))};
    const bool valid = frame_->opcode <= kBinary ||
                       (frame_->opcode >= kClose && frame_->opcode <= kPong && extra == 0);
    if (!valid) return Fail("a WebSocket frame is malformed");
    transport().Consume(2 + extra + 4);
    return true;
  }

  std::string TakePayload() {
    std::string bytes(transport().input().substr(0, frame_->length - frame_->taken));
    transport().Consume(bytes.size());
    for (char& byte : bytes) byte = static_cast<char>(byte ^ frame_->mask[frame_->taken++ % 4]);
    return bytes;
  }

  Result<bool> ReadControl() {
    if (frame_->opcode == kClose) return Fail("the client has left");
    // Answers must not pile up for a peer that does not read them.
    if (transport().input().size() < frame_->length || transport().congested()) return false;
    const std::string payload = TakePayload();
    if (frame_->opcode == kPingFrame) SendFrame(kPong, payload);
    frame_.reset();
    return true;
  }

  // A frame may be larger than the transport's buffer.
  Result<bool> ReadData() {
    if (frame_->taken < frame_->length &&
        (transport().input().empty() || (channel_ && !HasRoom(*channel_)))) {
      return false;
    }
    if (!channel_ && frame_->length > 0) {
      const char first = static_cast<char>(transport().input()[0] ^ frame_->mask[frame_->taken++]);
      transport().Consume(1);
      channel_ = base64_ ? first - '0' : first;
      return true;
    }
    pending_ += TakePayload();
    const bool complete = frame_->taken == frame_->length;
    KSTAGE_TRY(PassOn(complete && frame_->last));
    if (complete) frame_.reset();
    return true;
  }

  Result<> PassOn(bool message_ends) {
    const size_t size = base64_ && !message_ends ? pending_.size() / 4 * 4 : pending_.size();
    std::string bytes = pending_.substr(0, size);
    if (base64_ && !absl::Base64Unescape(pending_.substr(0, size), &bytes)) {
      return Fail("a WebSocket message is not in base64");
    }
    pending_.erase(0, size);
    if (!bytes.empty() && channel_ == kEndSignal) {
      EndInput(static_cast<uint8_t>(bytes[0]));
      channel_ = kNoChannel;
    } else if (!bytes.empty()) {
      Deliver(channel_.value_or(0), bytes);
    }
    if (message_ends) channel_.reset();
    return {};
  }

  void SendData(uint32_t id, std::string_view bytes) override {
    base64_ ? SendFrame(kText, ToBigEndian('0' + id, 1) + absl::Base64Escape(bytes))
            : SendFrame(kBinary, ToBigEndian(id, 1).append(bytes));
  }
  void SendEnd(uint32_t /*id*/) override {}
  void SendPing() override { SendFrame(kPong, ""); }

  // The multiplexer's messages are small enough for a length of 16 bits.
  void SendFrame(Opcode opcode, std::string_view payload) {
    const std::string length =
        payload.size() <= kLongestShortLength
            ? ToBigEndian(payload.size(), 1)
            : ToBigEndian(kLengthIn16Bits, 1) + ToBigEndian(payload.size(), 2);
    Send((ToBigEndian(kHighBit | opcode, 1) + length).append(payload));
  }

  bool base64_;
  std::vector<WebSocketChannel> unopened_;
  std::optional<Frame> frame_;
  // Of the message under way: its channel, and what cannot be decoded yet.
  std::optional<uint8_t> channel_;
  std::string pending_;
};

}  // namespace

std::unique_ptr<Multiplexer> AcceptWebSocket(EventLoop& loop, ByteStream& transport, bool base64,
                                             std::vector<WebSocketChannel> channels,
                                             Multiplexer::Callbacks callbacks) {
  return std::make_unique<WebSocket>(loop, transport, base64, std::move(channels),
                                     std::move(callbacks));
}

std::string WebSocketAccept(std::string_view key) {
  const std::string text = std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  SHA1(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return absl::Base64Escape(std::string(digest.begin(), digest.end()));
}

}  // namespace kstage
