#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "base/executor.h"
#include "base/result.h"
#include "net/http_message.h"

namespace kstage {

// One request on its way, between the caller and the connection that carries it. The caller's
// callbacks run as tasks of their own, so no connection is ever re-entered from them.
class HttpExchange : public std::enable_shared_from_this<HttpExchange> {
 public:
  using OnHead = std::move_only_function<void(const HttpResponse&)>;
  using OnData = std::move_only_function<void(std::string_view)>;
  using OnEnd = std::move_only_function<void(Result<HttpResponse>)>;

  // With `on_data`, the body of a successful response is streamed instead of collected.
  HttpExchange(Executor& executor, HttpRequest request, OnData on_data, OnEnd on_end);

  const HttpRequest& request() const { return request_; }
  bool streaming() const { return on_data_ != nullptr; }
  // Whether the outcome is known, or no longer wanted.
  bool settled() const { return settled_; }

  // Fails the exchange unless it ends within `timeout`. A stream's head grants it `lifetime` more.
  void LimitTime(Duration timeout, Duration lifetime);
  // It hears the status and the headers of a successful stream, before its first data.
  void TellOfHead(OnHead on_head) { on_head_ = std::move(on_head); }
  // No callback runs after this, and the connection is told.
  void Cancel();

  // The rest is for connections.

  // `abort` is called if the exchange times out or is cancelled. Null takes it back.
  void OnAbort(Task abort) { abort_ = std::move(abort); }
  // Whether it may be sent once more, after a connection gave it back. Counts the attempt.
  bool TakeAnotherAttempt() { return !settled_ && !answered_ && ++repeats_ <= kMaxRepeats; }

  void ReceiveHead(int status, HttpHeaders headers);
  void ReceiveBody(std::string_view bytes);
  // They join the headers.
  void ReceiveTrailers(const HttpHeaders& trailers) { response_.headers.append_range(trailers); }
  // The first outcome counts.
  void Finish(Result<> outcome);

 private:
  static constexpr int kMaxRepeats = 3;

  void Expire(Duration limit);
  void Abort(Result<> outcome);
  void DeliverData();

  Executor& executor_;
  HttpRequest request_;
  HttpResponse response_;
  OnHead on_head_;
  OnData on_data_;
  OnEnd on_end_;
  Task abort_;
  Timer deadline_;
  Duration lifetime_{};
  int repeats_ = 0;
  bool answered_ = false;
  bool settled_ = false;
  bool cancelled_ = false;
};

using HttpExchangePtr = std::shared_ptr<HttpExchange>;

}  // namespace kstage
