#pragma once

#include <absl/strings/escaping.h>

#include <functional>
#include <memory>
#include <string>

#include "net/certificate_authority.h"
#include "net/http_server.h"
#include "support/values.h"

namespace kstage::testing {

// Answers admission and conversion reviews on loopback.
class WebhookServer {
 public:
  // Gives the `response` without its uid. Null makes the call fail.
  using Handler = std::function<Value(std::string_view path, const Value& request)>;

  WebhookServer(EventLoop& loop, Handler handler)
      : identity_(Must(Must(CertificateAuthority::Create("webhooks")).IssueServer({"127.0.0.1"}))),
        server_(Must(
            HttpServer::Listen(loop, {.address = "127.0.0.1:0", .default_identity = identity_},
                               [handler = std::move(handler)](const ServerRequest& request) {
                                 const Value review = Json(request.body);
                                 const Value response = handler(request.path(), review["request"]);
                                 if (response.is_null()) return HttpResponse::Text(500, "broken");
                                 const Value answer = review.Without("request").With(
                                     "response", response.With("uid", review["request"]["uid"]));
                                 return HttpResponse::Text(200, ToJson(answer), "application/json");
                               }))) {}

  // As envtest writes it: with a doubled slash, and trusting the server's own certificate.
  Value ClientConfig(std::string_view path) const {
    return Value::Object({{"url", fmt::format("https://127.0.0.1:{}/{}", server_->port(), path)},
                          {"caBundle", absl::Base64Escape(identity_.certificate)}});
  }

 private:
  TlsIdentity identity_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace kstage::testing
