#include "results/live_view.h"

#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include <array>
#include <utility>

#include "results/outcome.h"
#include "results/page.h"

namespace kstage::results {

Result<std::unique_ptr<LiveView>> LiveView::Listen(EventLoop& loop, const std::string& address,
                                                   std::string name, Prices prices) {
  const size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.empty() || host == "localhost") host = "127.0.0.1";
  if (colon == std::string::npos || (host != "127.0.0.1" && host != "[::1]")) {
    return Fail(
        "--listen {}: the live view is for this machine alone; give a port on loopback, "
        "such as 127.0.0.1:8080, or :0 for a free one",
        address);
  }
  std::array<unsigned char, 16> secret{};
  if (RAND_bytes(secret.data(), secret.size()) != 1) return Fail("cannot draw a secret");
  std::unique_ptr<LiveView> view(new LiveView(std::move(name), std::move(prices)));
  view->secret_ = fmt::format("/{:02x}", fmt::join(secret, ""));
  KSTAGE_ASSIGN(view->server_, HttpServer::Listen(loop, {.address = host + address.substr(colon)},
                                                  std::bind_front(&LiveView::Answer, view.get())));
  view->url_ = fmt::format("http://{}:{}{}", host, view->server_->port(), view->secret_);
  return view;
}

void LiveView::Add(const Entry& entry) {
  run_.Add(entry);
  chronicle_.Add(entry);
}

HttpResponse LiveView::Answer(const ServerRequest& request) const {
  const std::string_view path = request.path();
  if (path.size() != secret_.size() || CRYPTO_memcmp(path.data(), secret_.data(), path.size()) != 0)
    return HttpResponse::Text(404, "Use the address that kstage has printed.\n");
  if (request.method != "GET" && request.method != "HEAD")
    return HttpResponse::Text(405, "This page can only be read.\n");
  const PageRun shown{name_, run_, chronicle_, OutcomeOf(run_, prices_)};
  HttpResponse page =
      HttpResponse::Text(200, AsPage({&shown, 1}, /*live=*/true), "text/html; charset=utf-8");
  page.headers.emplace_back("cache-control", "no-store");
  page.headers.emplace_back("referrer-policy", "no-referrer");
  return page;
}

}  // namespace kstage::results
