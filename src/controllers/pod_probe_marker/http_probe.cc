#include "controllers/pod_probe_marker/http_probe.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <utility>

namespace kstage::probes {
namespace {

constexpr int kMostRedirects = 10;
constexpr size_t kEnoughBody = 10 << 10;
// The caller keeps the time.
constexpr Duration kNoLimit = 24h;

std::string RequestTarget(std::string_view path) {
  std::string target = path.starts_with('/') ? "" : "/";
  for (const char c : path.substr(0, path.find('#'))) {
    if (absl::ascii_isgraph(c)) {
      target.push_back(c);
    } else {
      AppendPercentEncoded({&c, 1}, target);
    }
  }
  return target;
}

}  // namespace

HttpProbe::HttpProbe(EventLoop& loop, TlsContext tls, NetworkActionView http_get,
                     const std::string& ip, std::function<void(Outcome)> done)
    : loop_(loop),
      route_{.server = {.scheme = http_get.scheme() == "HTTPS" ? "https" : "http",
                        .address = {ip, static_cast<uint16_t>(http_get.port().integer())}},
             .tls = std::move(tls)},
      done_(std::move(done)) {
  HttpHeaders& headers = request_.headers;
  for (const Value& header : http_get.headers()) {
    const std::string name = absl::AsciiStrToLower(header["name"].str());
    if (name == "host") {
      route_.host_header = header["value"].str();
    } else {
      headers.emplace_back(name, header["value"].str());
    }
  }
  for (const auto& [name, value] : {std::pair{"user-agent", "kube-probe"}, {"accept", "*/*"}}) {
    if (!std::ranges::contains(headers, name, &HttpHeaders::value_type::first))
      headers.emplace_back(name, value);
  }
  std::erase(headers, HttpHeaders::value_type{"accept", ""});
  Get(http_get.path());
}

void HttpProbe::Get(std::string_view target) {
  request_.target = RequestTarget(target);
  stream_.reset();
  client_ = std::make_unique<HttpClient>(
      loop_, route_,
      HttpLimits{
          .connect_timeout = kNoLimit, .request_timeout = kNoLimit, .ping_interval = kNoLimit});
  stream_ = client_->Stream(request_, kNoLimit, std::bind_front(&HttpProbe::OnData, this),
                            std::bind_front(&HttpProbe::OnEnd, this));
}

void HttpProbe::OnData(std::string_view bytes) {
  body_ += bytes;
  if (body_.size() >= kEnoughBody) Finish({true, body_});
}

void HttpProbe::OnEnd(const Result<HttpResponse>& response) {
  if (!response) return Finish({false, response.error().message});
  if (response->status >= 400)
    return Finish({false, fmt::format("HTTP status {}", response->status)});
  body_ += response->body;
  const std::string_view location = FindHeader(response->headers, "location");
  const bool redirect =
      std::ranges::contains(std::array{301, 302, 303, 307, 308}, response->status);
  if (redirect && !location.empty()) return Follow(location);
  Finish({true, body_});
}

void HttpProbe::Follow(std::string_view location) {
  std::string target(location.starts_with("//") ? route_.server.scheme + ":" : "");
  target += location;
  const size_t scheme_end = target.find("://");
  if (scheme_end < target.find_first_of("/?#")) {
    const size_t path = std::min(target.find_first_of("/?#", scheme_end + 3), target.size());
    const Result<Url> url = Url::Parse(target.substr(0, path));
    if (!url || !url->scheme.starts_with("http") ||
        ParseIpAddress(url->address.host) != ParseIpAddress(route_.server.address.host)) {
      return Finish({true, body_});
    }
    route_.server = *url;
    target.erase(0, path);
  } else if (!target.starts_with('/')) {
    const std::string_view path = request_.path();
    target.insert(0, target.starts_with('?') ? path : path.substr(0, path.rfind('/') + 1));
  }
  if (++redirects_ > kMostRedirects)
    return Finish({false, fmt::format("more than {} redirects", kMostRedirects)});
  body_.clear();
  Get(target);
}

void HttpProbe::Finish(Outcome outcome) {
  stream_.reset();
  std::exchange(done_, nullptr)(std::move(outcome));
}

}  // namespace kstage::probes
