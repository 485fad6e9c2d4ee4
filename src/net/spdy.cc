#include "net/big_endian.h"
#include "net/multiplexer.h"
#include "net/spdy_headers.h"

namespace kstage {
namespace {

constexpr size_t kHeadSize = 8;
constexpr size_t kLargestControlFrame = size_t{64} << 10;
constexpr uint32_t kControlBit = 0x8000'0000;
constexpr uint32_t kVersion3 = kControlBit | 3 << 16;
constexpr uint8_t kFin = 1;
constexpr uint32_t kRefusedStream = 3;
constexpr uint32_t kOurPing = 2;  // A server's are even.

enum FrameType : uint16_t {
  kSynStream = 1,
  kSynReply = 2,
  kRstStream = 3,
  kPing = 6,
  kGoAway = 7,
  kHeaders = 8,
};

// Kubernetes' library neither sends window updates nor heeds them, and neither does this.
class Spdy final : public Multiplexer {
 public:
  Spdy(EventLoop& loop, ByteStream& transport, Callbacks callbacks)
      : Multiplexer(loop, transport, std::move(callbacks)) {}

 private:
  struct Head {
    uint32_t word = 0;  // The stream of a data frame; the version and type of a control frame.
    uint8_t flags = 0;
    size_t length = 0;
  };

  Result<bool> ReadSome() override {
    if (data_) return ReadData();
    const std::string_view input = transport().input();
    if (input.size() < kHeadSize) return false;
    const Head head{static_cast<uint32_t>(FromBigEndian(input.substr(0, 4))),
                    static_cast<uint8_t>(input[4]), FromBigEndian(input.substr(5, 3))};
    if ((head.word & kControlBit) == 0) {
      data_ = head;
      transport().Consume(kHeadSize);
      return true;
    }
    if (head.word >> 16 != kVersion3 >> 16) return Fail("this is not SPDY/3");
    if (head.length > kLargestControlFrame) return Fail("a SPDY control frame is too large");
    // Answers must not pile up for a peer that does not read them.
    if (input.size() < kHeadSize + head.length || transport().congested()) return false;
    KSTAGE_TRY(OnControl(head, input.substr(kHeadSize, head.length)));
    transport().Consume(kHeadSize + head.length);
    return true;
  }

  // A data frame may be larger than the transport's buffer.
  bool ReadData() {
    const std::string_view bytes = transport().input().substr(0, data_->length);
    if (data_->length > 0 && (bytes.empty() || !HasRoom(data_->word))) return false;
    Deliver(data_->word, bytes);
    transport().Consume(bytes.size());
    data_->length -= bytes.size();
    if (data_->length > 0) return true;
    if ((data_->flags & kFin) != 0) EndInput(data_->word);
    data_.reset();
    return true;
  }

  Result<> OnControl(const Head& head, std::string_view body) {
    constexpr size_t kSynStreamFields = 10;
    const auto type = static_cast<uint16_t>(head.word);
    const size_t fields = type == kSynStream ? kSynStreamFields : 4;
    if (body.size() < fields) return Fail("a SPDY control frame is too short");
    const uint32_t id = FromBigEndian(body.substr(0, 4)) & ~kControlBit;
    if (type == kGoAway) return Fail("the client has left");
    if (type == kPing && id != kOurPing) SendFrame(kVersion3 | kPing, 0, body);
    if (type == kRstStream) Abandon(id);
    if (type != kSynStream && type != kSynReply && type != kHeaders) return {};
    KSTAGE_ASSIGN(const HttpHeaders headers, headers_.Decode(body.substr(fields)));
    if (type == kSynStream) OnSynStream(id, headers);
    if ((head.flags & kFin) != 0) EndInput(id);
    return {};
  }

  void OnSynStream(uint32_t id, const HttpHeaders& headers) {
    if (!CanOpen(id)) {
      return SendFrame(kVersion3 | kRstStream, 0,
                       ToBigEndian(id, 4) + ToBigEndian(kRefusedStream, 4));
    }
    SendFrame(kVersion3 | kSynReply, 0, ToBigEndian(id, 4) + headers_.Encode({}));
    Open(id, headers);
  }

  void SendData(uint32_t id, std::string_view bytes) override { SendFrame(id, 0, bytes); }
  void SendEnd(uint32_t id) override { SendFrame(id, kFin, ""); }
  void SendPing() override { SendFrame(kVersion3 | kPing, 0, ToBigEndian(kOurPing, 4)); }

  void SendFrame(uint32_t word, uint8_t flags, std::string_view body) {
    Send((ToBigEndian(word, 4) + ToBigEndian(flags, 1) + ToBigEndian(body.size(), 3)).append(body));
  }

  SpdyHeaders headers_;
  std::optional<Head> data_;  // What is left of the data frame under way.
};

}  // namespace

std::unique_ptr<Multiplexer> AcceptSpdy(EventLoop& loop, ByteStream& transport,
                                        Multiplexer::Callbacks callbacks) {
  return std::make_unique<Spdy>(loop, transport, std::move(callbacks));
}

}  // namespace kstage
