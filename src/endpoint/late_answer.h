#pragma once

#include <functional>

#include "net/http_server.h"

namespace kstage::endpoint {

// Holds a request until `ready`, for a few seconds at most, and then sends the `answer`.
HttpFeed::Start AnswerWhen(EventLoop& loop, std::function<bool()> ready,
                           std::function<HttpResponse()> answer);

}  // namespace kstage::endpoint
