#pragma once

#include <optional>
#include <string>
#include <vector>

#include "endpoint/meter.h"
#include "endpoint/metric.h"
#include "endpoint/rule_book.h"
#include "net/http_server.h"
#include "net/request_target.h"

namespace kstage::endpoint {

struct Options {
  std::vector<Value> rules;
  std::vector<KindRef> live_kinds;
  kubelet::UsageConfig usage;
  Value settings;  // The options of a KwokConfiguration.
  bool on_loopback = false;
};

// Whether it is a path of logs, exec, attach or port-forward.
bool IsStreamPath(std::string_view path);

// The routes of a simulated kubelet, and the metrics API. It must outlive its sessions.
class Endpoint {
 public:
  Endpoint(EventLoop& loop, Runtime& runtime, kubelet::Kubelet& kubelet, Options options);

  // With a clientCAFile, only authenticated requests may be brought here.
  HttpReply Serve(const ServerRequest& request);

 private:
  HttpReply ServeStream(const ServerRequest& request, const RequestTarget& target);
  Result<HttpReply> OpenStream(const ServerRequest& request, const RequestTarget& target);
  Result<Value> ItemFor(std::string_view kind, const ObjectKey& pod, const Value& subject) const;
  HttpResponse ServeData(const ServerRequest& request, const RequestTarget& target);
  bool Syncing() const { return rules_.syncing() || (meter_ && meter_->syncing()); }
  HttpResponse ServeMetric(std::string_view path);
  HttpResponse ServeDiscovery(const ServerRequest& request);
  const std::vector<Metric>& Metrics();
  // Following all pods costs memory, so it waits until metrics are wanted.
  Meter& meter();

  EventLoop& loop_;
  Runtime& runtime_;
  kubelet::Kubelet& kubelet_;
  Options options_;
  // If there is one, logs, exec, attach and port-forward all get this answer.
  std::optional<HttpResponse> refusal_;
  RuleBook rules_;
  std::optional<Meter> meter_;
  std::vector<Value> metric_sources_;
  std::vector<Metric> metrics_;
  Time next_log_ = Time::min();
};

}  // namespace kstage::endpoint
