#include "served/served_cluster.h"

#include <utility>

#include "base/log.h"
#include "endpoint/endpoint.h"
#include "engine/crds.h"
#include "engine/deployment.h"
#include "served/registration.h"
#include "served/write_behind.h"

namespace kstage {

std::vector<std::string> InClusterHosts() {
  return {"kubernetes", "kubernetes.default", "kubernetes.default.svc"};
}

Result<apiserver::Settings> ServerSettingsFrom(const CertificateAuthority& authority) {
  std::vector<std::string> hosts{"127.0.0.1", "localhost"};
  hosts.append_range(InClusterHosts());
  apiserver::Settings settings{.client_authorities = authority.certificate()};
  KSTAGE_ASSIGN(settings.identity, authority.IssueServer(hosts));
  KSTAGE_ASSIGN(settings.token_secret, NewPrivateKey());
  return settings;
}

ServedCluster::ServedCluster(EventLoop& loop, const ServedOptions& options)
    : loop_(loop),
      cluster_(loop, {.seed = Random::SeedFromSystem(),
                      .served = true,
                      .track_fields = options.track_fields,
                      .collect_garbage = options.cleans_up,
                      .empty_namespaces = options.cleans_up}) {}

ServedCluster::~ServedCluster() { LogNewGaps(); }

Result<std::unique_ptr<ServedCluster>> ServedCluster::Listen(EventLoop& loop,
                                                             ServedOptions options) {
  std::unique_ptr<ServedCluster> served(new ServedCluster(loop, options));
  if (!options.file.empty()) {
    KSTAGE_ASSIGN(served->file_, WriteBehind::Open(loop, served->cluster_, options.file));
  }
  KSTAGE_ASSIGN(served->server_,
                apiserver::Server::Listen(loop, served->cluster_, std::move(options.server)));
  // The file may hold the webhooks of an engine that does not run now.
  served->server_->SetNeighbours(
      {.admit = [](std::string_view, const Value&) { return Value::Object({{"allowed", true}}); }});
  return served;
}

void ServedCluster::LoadIfMissing(const Value& object) {
  const ObjectView view(object);
  if (!cluster_.Get(KindRef::Of(object), view.ns(), view.name()).is_null()) return;
  if (const Result<Value> loaded = cluster_.Load(object); !loaded)
    Log(LogLevel::kError, "{}", loaded.error().message);
}

void ServedCluster::StartEngine(Configuration configuration) {
  for (const Value& crd : CrdsOf(configuration)) LoadIfMissing(crd);
  for (const Value& webhooks : WebhooksOf(configuration)) {
    LoadIfMissing(WebhooksAt(webhooks, std::string(apiserver::kOwnWebhooks), std::nullopt)
                      .WithPath({"metadata", "labels", kRegistrationLabel}, "true"));
  }
  endpoint::Options routes{.rules = configuration.endpoint_rules,
                           .live_kinds = configuration.live_endpoint_kinds,
                           .usage = configuration.usage,
                           .settings = configuration.options,
                           .on_loopback = true};
  // Its identity stays the same, so after a kill it need not wait for its own Leases to expire.
  configuration.runtime.seed = Random::SeedFromSystem();
  engine_client_ = cluster_.ConnectAs("kstage");
  engine_ = std::make_unique<Engine>(loop_, *engine_client_, std::move(configuration));
  endpoint_ = std::make_unique<endpoint::Endpoint>(loop_, engine_->runtime(), engine_->kubelet(),
                                                   std::move(routes));
  server_->SetNeighbours({.kubelet = std::bind_front(&ServedCluster::ServeAsKubelet, this),
                          .admit = std::bind_front(&Engine::Admit, engine_.get())});
}

HttpReply ServedCluster::ServeAsKubelet(const ServerRequest& request) {
  if (request.path() != "/metrics") return endpoint_->Serve(request);
  return HttpResponse::Text(200, engine_->metrics().Render(),
                            "text/plain; version=0.0.4; charset=utf-8");
}

void ServedCluster::StartStandIns(StandInRoles roles) {
  if (!roles.scheduler && !roles.controller_manager) return;
  roles.served = true;
  stand_ins_client_ = cluster_.ConnectAs("kstage-stand-ins");
  stand_ins_ = std::make_unique<StandIns>(loop_, *stand_ins_client_, Random::SeedFromSystem(),
                                          std::move(roles));
}

void ServedCluster::WarnOfGaps(Coverage coverage) {
  if (!coverage.scheduler && !coverage.controller_manager && !coverage.kubelet) return;
  coverage.served = true;
  survey_ = std::make_unique<GapSurvey>(cluster_, std::move(coverage), [this] {
    // By then the rest of a user's files have come, and the Stages have had their turn.
    if (!std::exchange(has_news_, true)) news_timer_.After(2s, [this] { LogNewGaps(); });
  });
}

void ServedCluster::LogNewGaps() {
  if (!std::exchange(has_news_, false)) return;
  std::vector<Gap> gaps = survey_->Gaps();
  std::erase_if(gaps, [&](const Gap& gap) { return !logged_gaps_.insert(gap.what).second; });
  LogGaps(gaps);
}

Result<> ServedCluster::Stop() {
  server_.reset();
  return file_ ? file_->Finish() : Result<>();
}

}  // namespace kstage
