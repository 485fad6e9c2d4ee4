#include "gateway/proxy.h"

#include <algorithm>
#include <array>
#include <utility>

#include "apiserver/encoder.h"
#include "apiserver/request_info.h"

namespace kstage::gateway {
namespace {

// A client that is further behind is cut off, as an API server would do it.
constexpr size_t kMostUnread = size_t{64} << 20;

// Without those that concern only one connection.
HttpHeaders EndToEnd(HttpHeaders headers) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"authorization", "connection", "content-length", "expect", "host", "keep-alive",
       "proxy-authorization", "proxy-connection", "te", "trailer", "transfer-encoding"});
  std::erase_if(headers,
                [&](const auto& header) { return std::ranges::contains(kNames, header.first); });
  return headers;
}

HttpResponse Unreached(ApiError error) {
  if (error.code == 0) error.code = 502;
  return apiserver::ResponseFor(error);
}

bool MayNeverEnd(const HttpRequest& request) {
  const auto info = apiserver::RequestInfo::Parse(request.method, request.target);
  return info &&
         (info->verb == "watch" || info->subresource == "log" || info->subresource == "proxy");
}

class Relaying final : public HttpFeed {
 public:
  Relaying(ApiClient& client, HttpRequest request, HttpOutlet& outlet) : outlet_(outlet) {
    auto on_end = lifetime_.Guard(std::bind_front(&Relaying::OnEnd, this));
    if (MayNeverEnd(request)) {
      call_ = client.Relay(std::move(request), std::move(on_end),
                           std::bind_front(&Relaying::OnHead, this),
                           std::bind_front(&Relaying::OnData, this));
    } else {
      call_ = client.Relay(std::move(request), std::move(on_end));
    }
  }

 private:
  void OnHead(const HttpResponse& head) {
    begun_ = true;
    outlet_.Begin(head.status, EndToEnd(head.headers));
  }

  void OnData(std::string_view bytes) {
    unread_ = outlet_.congested() ? unread_ + bytes.size() : 0;
    if (unread_ <= kMostUnread) return outlet_.Write(bytes);
    outlet_.Abort();
    call_.reset();
  }

  void OnEnd(ApiResult<HttpResponse> response) {
    if (begun_ && response) return outlet_.End();
    if (begun_) return outlet_.Abort();
    if (!response) return outlet_.Respond(Unreached(response.error()));
    response->headers = EndToEnd(std::move(response->headers));
    outlet_.Respond(*std::move(response));
  }

  HttpOutlet& outlet_;
  bool begun_ = false;
  size_t unread_ = 0;
  std::shared_ptr<ApiClient::Call> call_;
  Lifetime lifetime_;
};

// Joins the caller's connection to one with the server, from the server's answer on.
class Splice final : public HttpSession {
 public:
  Splice(ApiClient& client, HttpRequest request, ByteStream& caller, std::function<void()> done)
      : caller_(caller),
        done_(std::move(done)),
        call_(client.Upgrade(std::move(request), std::bind_front(&Splice::OnOpen, this))) {
    caller_.Listen([this] { Pump(); });
  }

 private:
  void OnOpen(ApiResult<std::unique_ptr<ByteStream>> server) {
    if (server) {
      server_ = *std::move(server);
      return server_->Listen([this] { Pump(); });
    }
    HttpResponse response = Unreached(server.error());
    response.headers.emplace_back("content-length", std::to_string(response.body.size()));
    caller_.Write(FormatHead(response.status, response.headers) + response.body);
    done_();
  }

  // Whether all that will ever come has been passed on.
  static bool Move(ByteStream& from, ByteStream& to) {
    if (!to.congested() && !from.input().empty()) {
      to.Write(from.input());
      from.Consume(from.input().size());
    }
    return from.end() && from.input().empty() && !to.congested();
  }

  void Pump() {
    if (!server_) return;
    const bool server_is_done = Move(*server_, caller_);
    if (!Move(caller_, *server_) && !server_is_done) return;
    server_.reset();
    done_();
  }

  ByteStream& caller_;
  std::function<void()> done_;
  std::unique_ptr<ByteStream> server_;
  std::shared_ptr<ApiClient::Call> call_;
};

}  // namespace

HttpReply Forward(ApiClient& client, const HttpRequest& request) {
  HttpRequest copy{request.method, request.target, EndToEnd(request.headers), request.body};
  if (FindHeader(copy.headers, "upgrade").empty()) {
    return HttpFeed::Start([&client, copy = std::move(copy)](HttpOutlet& outlet) mutable {
      return std::make_unique<Relaying>(client, std::move(copy), outlet);
    });
  }
  copy.headers.emplace_back("connection", "Upgrade");
  return HttpSession::Start(
      [&client, copy = std::move(copy)](ByteStream& caller, std::function<void()> done) mutable {
        return std::make_unique<Splice>(client, std::move(copy), caller, std::move(done));
      });
}

}  // namespace kstage::gateway
