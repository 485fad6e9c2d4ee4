#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "net/http_client.h"

namespace kstage {

// A gRPC server at a Unix socket. Calls share connections, and do not wait for each other.
class GrpcClient {
 public:
  GrpcClient(EventLoop& loop, const std::string& socket);

 private:
  friend class GrpcCall;

  EventLoop& loop_;
  HttpClient http_;
};

struct GrpcReply {
  Result<std::string> message;
  // By our clock or the server's.
  bool timed_out = false;
};

// One unary call, which must not outlive its client. `done` runs once, as a task, and may destroy
// the call; destroying it earlier cancels it.
class GrpcCall {
 public:
  using Done = std::function<void(const GrpcReply&)>;

  // `method` is as in "/package.Service/Method".
  GrpcCall(GrpcClient& client, std::string method, std::string_view request, Duration timeout,
           Done done);

 private:
  void Finish(const GrpcReply& reply);

  Done done_;
  std::string body_;
  Timer deadline_;
  std::unique_ptr<HttpStream> stream_;
};

}  // namespace kstage
