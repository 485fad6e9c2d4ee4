#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "net/event_loop.h"

namespace kstage {

// A connection, as a buffer of input and a buffer of output. Destroying it closes it at once.
class ByteStream {
 public:
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  virtual ~ByteStream() = default;

  // The listener runs soon after this call, and then after input arrives, the stream ends, or
  // output that had to wait has left. It is a task of its own, so it may replace itself or destroy
  // the stream.
  void Listen(std::function<void()> listener) {
    listener_ = std::move(listener);
    Notify();
  }

  // From now on the listener is an urgent task, so that the peer need not wait for our other work.
  void Hurry() { urgent_ = true; }

  // What has arrived and is not yet consumed. Reading pauses while that is a mebibyte or more.
  std::string_view input() const { return std::string_view(input_).substr(consumed_); }
  void Consume(size_t size);

  // Set once no more input will come: success if the peer closed the stream, else the cause.
  const std::optional<Result<>>& end() const { return end_; }
  // The same in words, for callers to whom any end is a failure. Requires an end().
  std::string end_cause() const {
    return *end_ ? "the connection was closed" : end_->error().message;
  }

  // A failure shows as the stream's end.
  virtual void Write(std::string_view bytes) = 0;
  // Whether written bytes are still waiting for the peer to make room.
  virtual bool congested() const = 0;
  // Tells the peer that nothing follows. Requires that the stream is not congested.
  virtual void EndOutput() = 0;

 protected:
  explicit ByteStream(EventLoop& loop) : loop_(loop) {}

  bool wants_input() const { return !end_ && input().size() < kInputLimit; }
  // Called when wants_input() has become true again.
  virtual void ResumeInput() = 0;

  void AddInput(std::string_view bytes);
  // The first end counts.
  void End(Result<> end);
  void Notify();

 private:
  static constexpr size_t kInputLimit = size_t{1} << 20;

  EventLoop& loop_;
  std::function<void()> listener_;
  bool urgent_ = false;
  bool notifying_ = false;
  std::string input_;
  size_t consumed_ = 0;
  std::optional<Result<>> end_;
  Lifetime lifetime_;
};

}  // namespace kstage
