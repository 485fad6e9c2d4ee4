#include "net/grpc_client.h"

#include <utility>

namespace kstage {
namespace {

// Each call keeps its own time. And gRPC servers hang up on clients that ping often.
constexpr Duration kNoLimit = 24h;
// A flag for compression, and the length.
constexpr size_t kPrefixSize = 5;
constexpr size_t kLargestReply = 32 << 20;

std::string Framed(std::string_view message) {
  std::string frame(1, '\0');
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(message.size() >> shift);
  return frame.append(message);
}

GrpcReply ReplyFrom(const Result<HttpResponse>& response, std::string_view body) {
  if (!response) return {std::unexpected(response.error())};
  const std::string_view status = FindHeader(response->headers, "grpc-status");
  if (status.empty()) return {Fail("the answer is not gRPC (HTTP status {})", response->status)};
  if (status != "0") {
    return {Fail("gRPC status {}: {}", status, FindHeader(response->headers, "grpc-message")),
            status == "4"};
  }
  const std::string_view message = body.substr(std::min(kPrefixSize, body.size()));
  if (Framed(message) != body) return {Fail("the answer is not one plain gRPC message")};
  return {std::string(message)};
}

}  // namespace

GrpcClient::GrpcClient(EventLoop& loop, const std::string& socket)
    : loop_(loop),
      http_(loop,
            {.server = {.scheme = "http", .address = {"localhost", 80}}, .unix_socket = socket},
            {.request_timeout = kNoLimit, .ping_interval = kNoLimit}) {}

GrpcCall::GrpcCall(GrpcClient& client, std::string method, std::string_view request,
                   Duration timeout, Done done)
    : done_(std::move(done)), deadline_(client.loop_) {
  deadline_.After(timeout, [this, timeout] {
    Finish({Fail("no answer within {}", FormatDuration(timeout)), true});
  });
  stream_ = client.http_.Stream(
      {.method = "POST",
       .target = std::move(method),
       .headers = {{"content-type", "application/grpc"}, {"te", "trailers"}},
       .body = Framed(request)},
      kNoLimit,
      [this](std::string_view bytes) {
        if (body_.append(bytes).size() > kLargestReply) Finish({Fail("the answer is too large")});
      },
      [this](const Result<HttpResponse>& response) { Finish(ReplyFrom(response, body_)); });
}

void GrpcCall::Finish(const GrpcReply& reply) {
  deadline_.Cancel();
  stream_.reset();
  std::exchange(done_, nullptr)(reply);
}

}  // namespace kstage
