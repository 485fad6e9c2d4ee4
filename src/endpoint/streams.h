#pragma once

#include <functional>

#include "net/http_server.h"
#include "net/request_target.h"
#include "value/value.h"

// The routes that stream. Each is given the item of a rule that applies, and its error is the
// caller's fault. The sessions need only the loop.
namespace kstage::endpoint {

struct StreamRequest {
  EventLoop& loop;
  const HttpHeaders& headers;
  const RequestTarget& target;
};

Result<HttpFeed::Start> ServeLogs(const StreamRequest& request, const Value& item);
Result<HttpSession::Start> ServeExec(const StreamRequest& request, const Value& item);
Result<HttpSession::Start> ServeAttach(const StreamRequest& request, const Value& item);
// `item_for` is asked for each connection's port, for as long as the session lasts.
Result<HttpSession::Start> ServePortForward(const StreamRequest& request,
                                            std::function<Result<Value>(uint16_t)> item_for);

}  // namespace kstage::endpoint
