#pragma once

#include <memory>
#include <string>

#include "net/http_server.h"
#include "results/chronicle.h"
#include "results/prices.h"
#include "results/run.h"

namespace kstage::results {

// Serves the page of a run that is going on, to whoever knows its secret address.
class LiveView {
 public:
  // `address` is "host:port" or ":port". Any host but loopback is refused.
  static Result<std::unique_ptr<LiveView>> Listen(EventLoop& loop, const std::string& address,
                                                  std::string name, Prices prices);

  const std::string& url() const { return url_; }
  void Add(const Entry& entry);

 private:
  static constexpr size_t kMostChanges = 20'000;

  LiveView(std::string name, Prices prices) : name_(std::move(name)), prices_(std::move(prices)) {}
  HttpResponse Answer(const ServerRequest& request) const;

  std::string name_;
  Prices prices_;
  std::string secret_;
  std::string url_;
  Run run_;
  Chronicle chronicle_{kMostChanges};
  std::unique_ptr<HttpServer> server_;
};

}  // namespace kstage::results
