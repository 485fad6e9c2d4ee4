#include "net/http_exchange.h"

namespace kstage {
namespace {

constexpr size_t kLargestBody = size_t{2} << 30;

}  // namespace

HttpExchange::HttpExchange(Executor& executor, HttpRequest request, OnData on_data, OnEnd on_end)
    : executor_(executor),
      request_(std::move(request)),
      on_data_(std::move(on_data)),
      on_end_(std::move(on_end)),
      deadline_(executor) {}

void HttpExchange::LimitTime(Duration timeout, Duration lifetime) {
  lifetime_ = lifetime;
  deadline_.After(timeout, [this, timeout] { Expire(timeout); });
}

void HttpExchange::Expire(Duration limit) {
  Abort(Fail("{} within {}", answered_ ? "the answer did not end" : "no answer",
             FormatDuration(limit)));
}

void HttpExchange::Cancel() {
  cancelled_ = true;
  Abort({});
}

void HttpExchange::Abort(Result<> outcome) {
  Task abort = std::exchange(abort_, nullptr);
  Finish(std::move(outcome));
  if (abort) abort();
}

void HttpExchange::ReceiveHead(int status, HttpHeaders headers) {
  if (settled_) return;
  answered_ = true;
  response_.status = status;
  response_.headers = std::move(headers);
  if (!streaming() || !response_.ok()) return;
  deadline_.After(lifetime_, [this] { Expire(lifetime_); });
  if (!on_head_) return;
  executor_.Post([self = shared_from_this()] {
    if (!self->cancelled_) self->on_head_(self->response_);
  });
}

void HttpExchange::ReceiveBody(std::string_view bytes) {
  if (settled_ || bytes.empty()) return;
  if (response_.body.size() + bytes.size() > kLargestBody) {
    return Abort(Fail("the answer is larger than {} GiB", kLargestBody >> 30));
  }
  if (streaming() && response_.ok() && response_.body.empty()) {
    executor_.Post([self = shared_from_this()] { self->DeliverData(); });
  }
  response_.body += bytes;
}

void HttpExchange::DeliverData() {
  const std::string bytes = std::exchange(response_.body, {});
  if (!cancelled_) on_data_(bytes);
}

void HttpExchange::Finish(Result<> outcome) {
  if (std::exchange(settled_, true)) return;
  abort_ = nullptr;
  deadline_.Cancel();
  executor_.Post([self = shared_from_this(), outcome = std::move(outcome)] {
    if (self->cancelled_) return;
    std::exchange(self->on_end_,
                  nullptr)(outcome.transform([&] { return std::move(self->response_); }));
  });
}

}  // namespace kstage
