#include "endpoint/late_answer.h"

#include <memory>
#include <utility>

#include "net/byte_stream.h"

namespace kstage::endpoint {
namespace {

// Half of what Prometheus gives a scrape by default.
constexpr Duration kLongestHold = 5s;
constexpr Duration kAskReadyEvery = 20ms;

class LateAnswer final : public HttpSession {
 public:
  LateAnswer(EventLoop& loop, std::function<bool()> ready, Task finish)
      : ready_(std::move(ready)), finish_(std::move(finish)), timer_(loop) {
    Wait(kLongestHold);
  }

 private:
  void Wait(Duration left) {
    if (left <= 0s || ready_()) return finish_();
    timer_.After(kAskReadyEvery, [this, left] { Wait(left - kAskReadyEvery); });
  }

  std::function<bool()> ready_;
  Task finish_;
  Timer timer_;
};

}  // namespace

HttpSession::Start AnswerWhen(EventLoop& loop, std::function<bool()> ready,
                              std::function<HttpResponse()> answer, bool with_body) {
  return [&loop, ready = std::move(ready), answer = std::move(answer), with_body](
             ByteStream& stream, std::function<void()> done) -> std::unique_ptr<HttpSession> {
    stream.Listen([&stream] { stream.Consume(stream.input().size()); });
    return std::make_unique<LateAnswer>(
        loop, ready, [&stream, answer, with_body, done = std::move(done)] {
          stream.Write(FormatResponse(answer(), /*keep_alive=*/false, with_body));
          done();
        });
  };
}

}  // namespace kstage::endpoint
