#include "engine/routes.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/environment.h"
#include "base/log.h"
#include "endpoint/endpoint.h"
#include "net/certificate_authority.h"
#include "value/json.h"

namespace kstage {
namespace {

// A review holds two versions of an object, and the API server takes up to 3 MiB for each.
constexpr size_t kLargestReview = 7 << 20;

bool IsWebhookCall(const HttpRequest& request) {
  return request.method == "POST" && !endpoint::IsStreamPath(request.path());
}

bool IsHealthPath(std::string_view path) {
  return path == "/livez" || path == "/healthz" || path == "/readyz";
}

// In these two, the engine is null until the API server has answered for the first time.
HttpResponse ServeStatus(const HttpRequest& request, Engine* engine, bool stopping) {
  const std::string_view path = request.path();
  if (path == "/livez") return HttpResponse::Text(200, "ok");
  if (path == "/metrics") {
    return HttpResponse::Text(200, engine != nullptr ? engine->metrics().Render() : "",
                              "text/plain; version=0.0.4; charset=utf-8");
  }
  if (path != "/healthz" && path != "/readyz") return HttpResponse::Text(404, "not found\n");
  if (engine == nullptr) return HttpResponse::Text(503, "the API server has not answered yet\n");
  Engine::Health health = engine->health();
  if (path == "/readyz") {
    health.failing.append_range(health.missing);
    if (stopping) health.failing.emplace_back("stopping");
  }
  if (health.failing.empty()) return HttpResponse::Text(200, "ok");
  return HttpResponse::Text(503, fmt::format("{}\n", fmt::join(health.failing, "\n")));
}

HttpResponse ServeWebhook(const HttpRequest& request, Engine* engine) {
  if (engine == nullptr) return HttpResponse::Text(503, "the API server has not answered yet\n");
  const Value review = ParseJson(request.body).value_or(Value());
  const Value& asked = review["request"];
  const Value response = engine->Admit(request.path(), asked);
  if (response.is_null()) return HttpResponse::Text(404, "not found\n");
  if (!asked["uid"].is_string()) return HttpResponse::Text(400, "not an AdmissionReview\n");
  const Value answer =
      review.Without("request").With("response", response.With("uid", asked["uid"]));
  return HttpResponse::Text(200, ToJson(answer), "application/json");
}

}  // namespace

Routes::Routes(const Configuration& configuration, const bool& stopping)
    : configuration_(configuration), stopping_(stopping) {}

Routes::~Routes() = default;

Result<std::unique_ptr<HttpServer>> Routes::Listen(EventLoop& loop) {
  const Value& options = configuration_.options;
  std::string address(options["serverAddress"].str());
  if (const int64_t port = options["nodePort"].integer(); address.empty() && port != 0) {
    address = fmt::format("0.0.0.0:{}", port);
  }
  if (address.empty()) return nullptr;
  // An API server speaks only TLS to a kubelet, and by default does not check its certificate.
  KSTAGE_ASSIGN(const CertificateAuthority nobody, CertificateAuthority::Create("kstage"));
  KSTAGE_ASSIGN(TlsIdentity self_made, nobody.IssueServer({"localhost"}));
  auto server =
      HttpServer::Listen(loop,
                         {.address = address,
                          .tls_certificate_file = std::string(options["tlsCertFile"].str()),
                          .tls_key_file = std::string(options["tlsPrivateKeyFile"].str()),
                          .default_identity = std::move(self_made),
                          .client_ca_file = std::string(options["clientCAFile"].str()),
                          .screen = std::bind_front(&Routes::Screen, this),
                          .max_body_size = kLargestReview},
                         std::bind_front(&Routes::Serve, this));
  if (server) {
    Log(LogLevel::kInfo, "serving health and metrics on {}:{}",
        address.substr(0, address.rfind(':')), (*server)->port());
  } else if (!EnvironmentVariable("POD_IP").empty() &&
             EnvironmentVariable("POD_IP") == EnvironmentVariable("HOST_IP")) {
    // On the host's network, the port may well be a real kubelet's.
    Log(LogLevel::kWarning, "{}", server.error().message);
    return nullptr;
  }
  return server;
}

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

std::optional<HttpResponse> Routes::Screen(const ServerRequest& head) const {
  if (IsWebhookCall(head)) {
    const auto has_webhooks = [](const ControllerDefinition* c) { return c->webhooks != nullptr; };
    if (std::ranges::any_of(configuration_.controllers, has_webhooks)) return std::nullopt;
    return HttpResponse::Text(404, "not found\n");
  }
  const bool checks_callers = !configuration_.options["clientCAFile"].str().empty();
  if (!checks_callers || head.client || IsHealthPath(head.path())) return std::nullopt;
  return HttpResponse::Text(
      401,
      "this route needs a client certificate from the authority of --client-ca-file; "
      "in a local cluster, that is pki/kubelet-admin.crt\n");
}

HttpReply Routes::Serve(const ServerRequest& request) {
  if (std::optional<HttpResponse> refusal = Screen(request)) return *std::move(refusal);
  if (IsWebhookCall(request)) return ServeWebhook(request, engine_);
  const std::string_view path = request.path();
  if (IsHealthPath(path) || path == "/metrics") return ServeStatus(request, engine_, stopping_);
  if (!endpoint_) return HttpResponse::Text(503, "the API server has not answered yet\n");
  return endpoint_->Serve(request);
}

}  // namespace kstage
