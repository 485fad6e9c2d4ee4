#include "cli/routes.h"

#include <algorithm>

#include "base/log.h"
#include "cli/status_routes.h"
#include "cli/webhook_route.h"
#include "endpoint/endpoint.h"
#include "endpoint/rule_kinds.h"

namespace kstage::cli {
namespace {

bool HasRulesThatUseHost(const Configuration& configuration) {
  const auto uses_host = [](std::string_view kind) {
    return endpoint::FindRuleKind(kind)->uses_host();
  };
  return std::ranges::any_of(configuration.live_endpoint_kinds, uses_host, &KindRef::kind) ||
         std::ranges::any_of(configuration.endpoint_rules, uses_host,
                             [](const Value& rule) { return rule["kind"].str(); });
}

std::optional<HttpResponse> StreamRefusal(const Configuration& configuration, bool on_loopback) {
  const Value& options = configuration.options;
  if (options["enableDebuggingHandlers"] == false) {
    return HttpResponse::Text(405, "enableDebuggingHandlers is off");
  }
  if (on_loopback || options.has("clientCAFile") ||
      options["allowUnauthenticatedStreams"].boolean() || !HasRulesThatUseHost(configuration)) {
    return std::nullopt;
  }
  const std::string reason =
      "logs, exec, attach and port-forward are refused, as anyone who reaches kstage's port could "
      "use its host; give --client-ca-file, a --server-address on loopback, or "
      "--allow-unauthenticated-streams";
  Log(LogLevel::kWarning, "{}", reason);
  return HttpResponse::Text(403, reason);
}

}  // namespace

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
                        .refusal = StreamRefusal(configuration_, on_loopback)});
}

HttpReply Routes::Serve(const ServerRequest& request) {
  const std::string_view path = request.path();
  if (request.method == "POST" && !endpoint::IsStreamPath(path)) {
    return ServeWebhook(request, engine_);
  }
  const bool is_health = path == "/livez" || path == "/healthz" || path == "/readyz";
  if (!is_health && !request.authenticated && configuration_.options.has("clientCAFile")) {
    return HttpResponse::Text(401, "this route needs a client certificate that kstage trusts\n");
  }
  if (is_health || path == "/metrics") return ServeStatus(request, engine_, stopping_);
  if (!endpoint_) return HttpResponse::Text(503, "the API server has not answered yet\n");
  return endpoint_->Serve(request);
}

}  // namespace kstage::cli
