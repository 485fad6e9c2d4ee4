#include "apiserver/webhook_client.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <utility>

#include "base/text.h"
#include "value/json.h"

namespace kstage::apiserver {
namespace {

bool IsLoopback(const std::string& host) {
  const std::string bytes = ParseIpAddress(host).value_or("");
  return bytes.size() == 4 ? bytes[0] == 127 : bytes == ParseIpAddress("::1");
}

std::string WebhookPath(const Value& client_config) {
  const Result<Url> url = Url::Parse(client_config["url"].str());
  std::string path = "/" + (url ? url->path : std::string(client_config["service"]["path"].str()));
  while (absl::StrReplaceAll({{"//", "/"}}, &path) > 0) continue;
  return path;
}

Result<Value> ReviewIn(const Result<HttpResponse>& response) {
  KSTAGE_TRY(response);
  if (!response->ok())
    return Fail("it answered {}: {}", response->status, Abridged(response->body, 500));
  return ParseJson(response->body);
}

}  // namespace

Result<Route> WebhookClient::RouteOf(const Value& client_config) const {
  Route route{.server = {.scheme = "https"}};
  HostPort& address = route.server.address;
  if (const Value& named = client_config["service"]; named.is_null()) {
    KSTAGE_ASSIGN(const Url url, Url::Parse(client_config["url"].str()));
    address = url.address;
    route.tls_server_name = address.host;
  } else {
    const ObjectKey key(named["namespace"].str(), named["name"].str());
    const Value& service = store_.TableOf("", "Service").Find(key).object;
    if (service.is_null()) return Fail("service {:?} not found", key.name.str());
    if (service["spec"]["type"] != "ExternalName") {
      return Fail(
          "the pods of the Service {} are simulated; give the webhook a `url` on loopback, or make "
          "the Service an ExternalName for localhost",
          key.ToString());
    }
    address = {std::string(service["spec"]["externalName"].str()),
               static_cast<uint16_t>(named["port"].integer())};
    route.tls_server_name = fmt::format("{}.{}.svc", key.name.str(), key.ns.str());
  }
  if (address.host == "localhost") address.host = "127.0.0.1";
  if (!IsLoopback(address.host))
    return Fail("the embedded cluster dials only loopback, which {:?} is not", address.host);
  return route;
}

Result<WebhookClient::Line*> WebhookClient::LineTo(const Value& client_config, Duration timeout) {
  constexpr size_t kMostIdleLines = 32;
  KSTAGE_ASSIGN(Route route, RouteOf(client_config));
  const std::tuple key(route.server.ToString() + route.tls_server_name,
                       std::string(client_config["caBundle"].str()), timeout);
  if (const auto known = lines_.find(key); known != lines_.end()) return &known->second;
  TlsTrust trust;
  if (!absl::Base64Unescape(std::get<1>(key), &trust.authorities))
    return Fail("its caBundle is not base64");
  KSTAGE_ASSIGN(route.tls, TlsContext::ForClient(trust));
  if (lines_.size() >= kMostIdleLines)
    std::erase_if(lines_, [](const auto& line) { return line.second.calls == 0; });
  return &(lines_[key] = {std::make_unique<HttpClient>(loop_, std::move(route),
                                                       HttpLimits{.request_timeout = timeout})});
}

Result<Value> WebhookClient::AskNeighbour(std::string_view path, const Value& review) const {
  const Value& asked = review["request"];
  const Value response = neighbours_.admit ? neighbours_.admit(path, asked) : Value();
  if (response.is_null()) return Fail("no controller of this process has a webhook at {}", path);
  return review.Without("request").With("response", response.With("uid", asked["uid"]));
}

void WebhookClient::Call(const Value& client_config, Duration timeout, const Value& review,
                         std::move_only_function<void(Result<Value>)> done) {
  const std::string path = WebhookPath(client_config);
  if (client_config["url"].str().starts_with(kOwnWebhooks)) {
    return loop_.Post(lifetime_.Guard([this, path, review, done = std::move(done)]() mutable {
      done(AskNeighbour(path, review));
    }));
  }
  const Result<Line*> line = LineTo(client_config, timeout);
  if (!line) {
    return loop_.Post(lifetime_.Guard([error = line.error(), done = std::move(done)]() mutable {
      done(std::unexpected(error));
    }));
  }
  ++(*line)->calls;
  (*line)->client->Send(
      {.method = "POST",
       .target = fmt::format("{}?timeout={}s", path, timeout / 1s),
       .headers = {{"content-type", "application/json"}, {"accept", "application/json"}},
       .body = ToJson(review)},
      [line = *line, done = std::move(done)](const Result<HttpResponse>& response) mutable {
        --line->calls;
        done(ReviewIn(response));
      });
}

}  // namespace kstage::apiserver
