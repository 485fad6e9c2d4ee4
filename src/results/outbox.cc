#include "results/outbox.h"

#include <utility>

namespace kstage::results {

void Outbox::Send(Letter letter) {
  ++open_;
  const auto place = letter.urgent ? waiting_.begin() : waiting_.end();
  waiting_.insert(place, std::make_shared<Delivery>(std::move(letter)));
  executor_.Post(lifetime_.Guard([this] { Dispatch(); }));
}

void Outbox::Dispatch() {
  constexpr size_t kMostInFlight = 32;
  while (in_flight_ < kMostInFlight && !waiting_.empty()) {
    const DeliveryPtr delivery = std::move(waiting_.front());
    waiting_.pop_front();
    ++in_flight_;
    const auto send = [this, delivery](const ApiResult<ResourcePtr>& resource) {
      if (!resource) return OnAnswer(delivery, std::unexpected(resource.error()));
      Request request = delivery->letter.request;
      request.resource = *resource;
      cluster_.Send(std::move(request), lifetime_.Guard([this, delivery](ApiResult<Value> answer) {
        delivery->may_have_landed |= !answer && answer.error().code == 0;
        OnAnswer(delivery, std::move(answer));
      }));
    };
    discovery_.Resolve(delivery->letter.kind, lifetime_.Guard(send));
  }
}

void Outbox::OnAnswer(const DeliveryPtr& delivery, ApiResult<Value> answer) {
  --in_flight_;
  Dispatch();
  const Letter& letter = delivery->letter;
  if (!answer && answer.error().reason == "AlreadyExists" && delivery->may_have_landed)
    answer = Value();
  if (!answer) {
    const ApiError& error = answer.error();
    const Duration asked = letter.patience ? letter.patience(error) : 0s;
    if (delivery->waited < (error.transient() ? 30s : asked)) {
      const Duration wait =
          error.retry_after.value_or(0s) + Backoff(delivery->attempts++, 50ms, 1s, random_);
      delivery->waited += wait;
      executor_.Schedule(executor_.Now() + wait, lifetime_.Guard([this, delivery] {
        waiting_.push_front(delivery);
        Dispatch();
      }));
      return;
    }
  }
  --open_;
  letter.on_answer(answer);
}

}  // namespace kstage::results
