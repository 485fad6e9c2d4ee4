#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "apiserver/server.h"
#include "cluster/embedded/store.h"
#include "cluster/embedded/submission.h"
#include "net/http_client.h"

namespace kstage::apiserver {

// Calls webhooks on loopback, and nowhere else: a simulated address may be some real machine's.
class WebhookClient final : public embedded::WebhookCaller {
 public:
  WebhookClient(EventLoop& loop, embedded::Store& store, const Neighbours& neighbours)
      : loop_(loop), store_(store), neighbours_(neighbours) {}

  void Call(const Value& client_config, Duration timeout, const Value& review,
            std::move_only_function<void(Result<Value>)> done) override;

 private:
  struct Line {
    std::unique_ptr<HttpClient> client;
    int calls = 0;
  };

  Result<Route> RouteOf(const Value& client_config) const;
  Result<Line*> LineTo(const Value& client_config, Duration timeout);
  Result<Value> AskNeighbour(std::string_view path, const Value& review) const;

  EventLoop& loop_;
  embedded::Store& store_;
  const Neighbours& neighbours_;
  // By server, authority and timeout.
  std::map<std::tuple<std::string, std::string, Duration>, Line> lines_;
  Lifetime lifetime_;
};

}  // namespace kstage::apiserver
