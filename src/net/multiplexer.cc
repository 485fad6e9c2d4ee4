#include "net/multiplexer.h"

#include "base/log.h"

namespace kstage {
namespace {

constexpr size_t kMostChannels = 512;
constexpr size_t kLargestMessage = size_t{32} << 10;
constexpr Duration kLongestSilence = 1h;
// While input is held up, only a write shows that the peer has left, and a proxy can hide even
// that.
constexpr Duration kProbeInterval = 1s;
constexpr Duration kLongestStall = 5min;

}  // namespace

class Multiplexer::Stream final : public Substream {
 public:
  Stream(Multiplexer& owner, uint32_t id) : Substream(owner.loop_), owner_(owner), id_(id) {
    owner_.streams_.emplace(id, this);
  }
  ~Stream() override {
    EndOutput();
    owner_.streams_.erase(id_);
    owner_.ReadSoon();
  }

  void Write(std::string_view bytes) override {
    for (size_t at = 0; at < bytes.size() && !output_ended_; at += kLargestMessage) {
      owner_.SendData(id_, bytes.substr(at, kLargestMessage));
      owner_.ExpectProgress(kLongestSilence);
    }
  }
  bool congested() const override { return owner_.transport_.congested(); }
  void EndOutput() override {
    if (!std::exchange(output_ended_, true)) owner_.SendEnd(id_);
  }

  bool abandoned() const override { return abandoned_; }

  void Abandon() {
    abandoned_ = output_ended_ = true;
    End(Fail("the stream was reset"));
    Notify();
  }
  using ByteStream::AddInput, ByteStream::End, ByteStream::Notify, ByteStream::wants_input;

 private:
  void ResumeInput() override { owner_.ReadSoon(); }

  Multiplexer& owner_;
  uint32_t id_;
  bool output_ended_ = false;
  bool abandoned_ = false;
};

Multiplexer::Multiplexer(EventLoop& loop, ByteStream& transport, Callbacks callbacks)
    : loop_(loop),
      transport_(transport),
      callbacks_(std::move(callbacks)),
      patience_(loop),
      probe_(loop) {
  ExpectProgress(kLongestSilence);
  ReadSoon();
}

void Multiplexer::ReadSoon() {
  transport_.Listen([this] { Read(); });
}

void Multiplexer::Read() {
  if (finished_) return;
  Result<bool> progress = ReadSome();
  const bool moved = progress == true;
  while (progress == true) progress = ReadSome();
  if (!progress) Log(LogLevel::kDebug, "closing a connection: {}", progress.error().message);
  if (!progress || transport_.end()) return Finish();
  if (moved) ExpectProgress(transport_.input().empty() ? kLongestSilence : kLongestStall);
  ProbeWhileHeldUp();
  if (awaiting_room_ && !transport_.congested()) {
    awaiting_room_ = false;
    for (const auto& [id, stream] : streams_) stream->Notify();
  }
}

void Multiplexer::ProbeWhileHeldUp() {
  if (transport_.input().empty()) return probe_.Cancel();
  probe_.After(kProbeInterval, [this] {
    if (!transport_.congested()) SendPing();
    ProbeWhileHeldUp();
  });
}

void Multiplexer::Finish() {
  if (!std::exchange(finished_, true)) callbacks_.on_end();
}

void Multiplexer::ExpectProgress(Duration within) {
  patience_.After(within, [this] { Finish(); });
}

void Multiplexer::Send(std::string_view bytes) {
  transport_.Write(bytes);
  awaiting_room_ = awaiting_room_ || transport_.congested();
}

bool Multiplexer::CanOpen(uint32_t id) const {
  return streams_.size() < kMostChannels && !streams_.contains(id);
}

void Multiplexer::Open(uint32_t id, const HttpHeaders& headers) {
  callbacks_.on_stream(headers, std::make_unique<Stream>(*this, id));
}

bool Multiplexer::HasRoom(uint32_t id) const {
  const auto found = streams_.find(id);
  return found == streams_.end() || found->second->end() || found->second->wants_input();
}

void Multiplexer::Deliver(uint32_t id, std::string_view bytes) {
  const auto found = streams_.find(id);
  if (found != streams_.end() && !found->second->end()) found->second->AddInput(bytes);
}

void Multiplexer::EndInput(uint32_t id) {
  if (const auto found = streams_.find(id); found != streams_.end()) found->second->End({});
}

void Multiplexer::Abandon(uint32_t id) {
  if (const auto found = streams_.find(id); found != streams_.end()) found->second->Abandon();
}

}  // namespace kstage
