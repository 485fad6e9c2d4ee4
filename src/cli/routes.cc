#include "cli/routes.h"

#include "cli/status_routes.h"
#include "cli/webhook_route.h"
#include "endpoint/endpoint.h"

namespace kstage::cli {

Routes::Routes(const Configuration& configuration, const bool& stopping)
    : configuration_(configuration), stopping_(stopping) {}

Routes::~Routes() = default;

void Routes::Start(EventLoop& loop, Engine& engine, bool on_loopback) {
  engine_ = &engine;
  endpoint_ = std::make_unique<endpoint::Endpoint>(
      loop, engine.runtime(), engine.kubelet(),
      endpoint::Options{.rules = configuration_.endpoint_rules,
                        .live_kinds = configuration_.live_endpoint_kinds,
                        .usage = configuration_.usage,
                        .settings = configuration_.options,
                        .on_loopback = on_loopback});
}

HttpReply Routes::Serve(const ServerRequest& request) {
  const std::string_view path = request.path();
  if (request.method == "POST" && !endpoint::IsStreamPath(path)) {
    return ServeWebhook(request, engine_);
  }
  const bool is_health = path == "/livez" || path == "/healthz" || path == "/readyz";
  const bool checks_callers = !configuration_.options["clientCAFile"].str().empty();
  if (checks_callers && !is_health && !request.authenticated) {
    return HttpResponse::Text(401, "this route needs a client certificate that kstage trusts\n");
  }
  if (is_health || path == "/metrics") return ServeStatus(request, engine_, stopping_);
  if (!endpoint_) return HttpResponse::Text(503, "the API server has not answered yet\n");
  return endpoint_->Serve(request);
}

}  // namespace kstage::cli
