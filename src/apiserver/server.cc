#include "apiserver/server.h"

#include <optional>
#include <utility>

#include "apiserver/authentication.h"
#include "apiserver/context.h"
#include "apiserver/crowding.h"
#include "apiserver/discovery.h"
#include "apiserver/node_metrics.h"
#include "apiserver/offers.h"
#include "apiserver/openapi.h"
#include "apiserver/pod_streams.h"
#include "apiserver/resources.h"
#include "apiserver/reviews.h"
#include "apiserver/webhook_client.h"
#include "base/log.h"
#include "cluster/embedded/server/first_objects.h"

namespace kstage::apiserver {

class Server::Parts {
 public:
  Parts(EventLoop& loop, EmbeddedCluster& cluster, const Settings& settings)
      : loop_(loop),
        context_{loop, cluster.store(), cluster.server()},
        tokens_(cluster.store(), settings.token_secret),
        caveats_(settings.caveats),
        webhooks_(loop, cluster.store(), neighbours) {
    context_.rules().CallWebhooksWith(&webhooks_);
  }
  ~Parts() { context_.rules().CallWebhooksWith(nullptr); }

  // Nobody without credentials gets to send a body.
  std::optional<HttpResponse> Screen(const ServerRequest& head) {
    const auto user = Authenticate(head, tokens_, context_.rules().authorizer());
    return user ? std::nullopt : std::optional(ResponseFor(user.error()));
  }

  HttpReply Serve(const ServerRequest& request) {
    if (!request.over_tls) return HttpResponse::Text(400, "this server speaks only HTTPS\n");
    ApiResult<HttpReply> reply = Admit(request);
    return reply ? *std::move(reply) : ResponseFor(reply.error());
  }

  Neighbours neighbours;

 private:
  ApiResult<HttpReply> Admit(const ServerRequest& request) {
    Result<RequestInfo> info = RequestInfo::Parse(request.method, request.target);
    if (!info) return embedded::BadRequest(info.error().message);
    if (info->is_health_check()) return HttpResponse::Text(200, "ok");
    Inquiry inquiry{request, *std::move(info)};
    embedded::Authorizer& authorizer = context_.rules().authorizer();
    KSTAGE_ASSIGN(inquiry.user, Authenticate(request, tokens_, authorizer));
    loop_.Linger(crowding_.PauseAfter(inquiry.user->name, loop_.SteadyNow()));
    KSTAGE_TRY(authorizer.Require(*inquiry.user, inquiry.info.access()));
    if (inquiry.info.is_resource()) return Route(inquiry);
    if (request.method != "GET" && request.method != "HEAD") return WrongMethod();
    const schema::Catalog& catalog = context_.store.catalog();
    if (inquiry.info.path.starts_with("/openapi/")) return ServeOpenApi(inquiry, catalog);
    return ServeDiscovery(inquiry, catalog, neighbours.kubelet != nullptr);
  }

  ApiResult<HttpReply> Route(Inquiry& inquiry) {
    const RequestInfo& info = inquiry.info;
    if (IsNodeMetrics(info)) return ServeNodeMetrics(context_, inquiry, neighbours);
    if (info.overlong) return NoSuchResource();
    if (IsPodStream(info)) return ServePodStream(context_, inquiry, neighbours);
    if (const embedded::Kind* kind = FindKind(context_.store, info.api_version, info.resource)) {
      if (kind->Is("ServiceAccount") && info.subresource == "token")
        return ServeReview(context_, inquiry, OfferOf(*kind, "token")->kind, tokens_);
      if (info.verb == "create") AddWarnings(std::exchange(caveats_, {}), inquiry.reply_headers);
      return ServeResource(context_, inquiry, *kind);
    }
    if (info.api_version == kMetricsVersion && neighbours.kubelet)
      return neighbours.kubelet(inquiry.http);
    for (const PassingResource& passing : PassingResources()) {
      if (passing.api_version != info.api_version || passing.plural != info.resource ||
          passing.namespaced != info.in_namespace || !info.name.empty() ||
          info.api_version == kMetricsVersion) {
        continue;
      }
      const KindRef kind{info.api_version, std::string(passing.kind)};
      return passing.kind == "Binding" ? ServeBinding(inquiry, kind)
                                       : ServeReview(context_, inquiry, kind, tokens_);
    }
    // Only a built-in version has a handler that could give a Status.
    if (schema::Catalog::Builtin().ResourcesOf(info.api_version).empty())
      return HttpResponse::Text(404, "404 page not found\n");
    return NoSuchResource();
  }

  // The older way to bind a pod names it only in the body.
  ApiResult<HttpReply> ServeBinding(Inquiry& inquiry, const KindRef& kind) {
    if (inquiry.info.verb != "create") return WrongMethod();
    KSTAGE_ASSIGN(const Value binding, BodyIn(inquiry.http, kind));
    inquiry.info.name = ObjectView(binding).name();
    inquiry.info.subresource = "binding";
    return ServeResource(context_, inquiry, *context_.store.Find(kPod));
  }

  EventLoop& loop_;
  Crowding crowding_;
  Context context_;
  Tokens tokens_;
  std::vector<std::string> caveats_;
  WebhookClient webhooks_;
};

Result<std::unique_ptr<Server>> Server::Listen(EventLoop& loop, EmbeddedCluster& cluster,
                                               Settings settings) {
  std::unique_ptr<Server> server(new Server());
  server->parts_ = std::make_unique<Parts>(loop, cluster, settings);
  embedded::ServerRules& rules = *cluster.server().served();
  if (!settings.service_range.empty())
    KSTAGE_TRY(rules.addresses().UseRange(settings.service_range));
  if (!settings.gives_pods_accounts) rules.plugins().LeaveOutAccounts();
  for (const std::string& caveat : settings.caveats) Log(LogLevel::kWarning, "{}", caveat);
  HttpServer::Handler handler = std::bind_front(&Parts::Serve, &*server->parts_);
  if (settings.interpose) handler = settings.interpose(std::move(handler));
  KSTAGE_ASSIGN(
      server->http_,
      HttpServer::Listen(loop,
                         {.address = fmt::format("127.0.0.1:{}", settings.port),
                          .default_identity = std::move(settings.identity),
                          .default_client_authorities = std::move(settings.client_authorities),
                          .http2 = true,
                          .screen = std::bind_front(&Parts::Screen, &*server->parts_),
                          .max_body_size = size_t{3} << 20,
                          .max_buffered_size = size_t{64} << 20,
                          .max_connections = 4096,
                          .max_sessions = 50'000},
                         std::move(handler)));
  for (const Value& object : embedded::FirstObjects(server->port(), rules.addresses())) {
    const ObjectView view(object);
    if (cluster.Get(KindRef::Of(object), view.ns().empty() ? "default" : view.ns(), view.name())
            .is_null())
      KSTAGE_TRY(cluster.Load(object));
  }
  return server;
}

Server::Server() = default;

Server::~Server() = default;

uint16_t Server::port() const { return http_->port(); }

void Server::SetNeighbours(Neighbours neighbours) { parts_->neighbours = std::move(neighbours); }

}  // namespace kstage::apiserver
