#include "endpoint/late_answer.h"

#include <memory>
#include <utility>

#include "net/byte_stream.h"

namespace kstage::endpoint {
namespace {

// Half of what Prometheus gives a scrape by default.
constexpr Duration kLongestHold = 5s;
constexpr Duration kAskReadyEvery = 20ms;

class LateAnswer final : public HttpFeed {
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

HttpFeed::Start AnswerWhen(EventLoop& loop, std::function<bool()> ready,
                           std::function<HttpResponse()> answer) {
  return [&loop, ready = std::move(ready), answer = std::move(answer)](HttpOutlet& outlet) {
    return std::make_unique<LateAnswer>(loop, ready,
                                        [&outlet, answer] { outlet.Respond(answer()); });
  };
}

}  // namespace kstage::endpoint
