#pragma once

#include <memory>
#include <string>

#include "controllers/pod_probe_marker/probe_site.h"
#include "kube/probe.h"
#include "net/http_client.h"

namespace kstage::probes {

// One httpGet probe, as the kubelet runs it: with no proxy and no check of certificates, following
// redirects to the same host only. `done` runs once, as a task, and may destroy it.
class HttpProbe {
 public:
  // `tls` must believe every server.
  HttpProbe(EventLoop& loop, TlsContext tls, NetworkActionView http_get, const std::string& ip,
            std::function<void(Outcome)> done);

 private:
  void Get(std::string_view target);
  void OnData(std::string_view bytes);
  void OnEnd(const Result<HttpResponse>& response);
  void Follow(std::string_view location);
  void Finish(Outcome outcome);

  EventLoop& loop_;
  Route route_;
  HttpRequest request_;
  std::function<void(Outcome)> done_;
  int redirects_ = 0;
  std::string body_;
  std::unique_ptr<HttpClient> client_;
  std::unique_ptr<HttpStream> stream_;
};

}  // namespace kstage::probes
