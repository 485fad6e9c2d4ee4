#include "gateway/gateway.h"

#include <utility>

#include "apiserver/encoder.h"
#include "base/file.h"
#include "cluster/remote/new_kubeconfig.h"
#include "gateway/proxy.h"
#include "value/yaml.h"

namespace kstage::gateway {
namespace {

std::optional<HttpResponse> TurnAwayStrangers(const ServerRequest& request) {
  if (request.client) return std::nullopt;
  return apiserver::ResponseFor({401, "Unauthorized", "Unauthorized"});
}

}  // namespace

Gateway::Gateway(EventLoop& loop, const ClientConfig& cluster, Orders orders, Hooks hooks,
                 PrivateFolder folder, CertificateAuthority authority)
    : folder_(std::move(folder)),
      authority_(std::move(authority)),
      ns_(cluster.ns),
      client_(loop, cluster),
      injector_(loop, std::move(orders), std::bind_front(Forward, std::ref(client_)),
                std::move(hooks)) {}

Result<std::unique_ptr<Gateway>> Gateway::Open(EventLoop& loop, const ClientConfig& cluster,
                                               Orders orders, Hooks hooks) {
  KSTAGE_ASSIGN(const CertificateAuthority authority,
                CertificateAuthority::Create("kstage-gateway"));
  KSTAGE_ASSIGN(TlsIdentity identity, authority.IssueServer({"127.0.0.1"}));
  KSTAGE_ASSIGN(PrivateFolder folder, PrivateFolder::Create("kstage-gateway"));
  std::unique_ptr<Gateway> gateway(new Gateway(loop, cluster, std::move(orders), std::move(hooks),
                                               std::move(folder), authority));
  // The limit on a body is above an API server's, so that a refusal is the server's own.
  KSTAGE_ASSIGN(gateway->server_,
                HttpServer::Listen(loop,
                                   {.address = "127.0.0.1:0",
                                    .default_identity = std::move(identity),
                                    .default_client_authorities = authority.certificate(),
                                    .http2 = true,
                                    .screen = TurnAwayStrangers,
                                    .max_body_size = size_t{16} << 20,
                                    .max_buffered_size = size_t{128} << 20,
                                    .max_connections = 4096,
                                    .max_sessions = 50'000},
                                   std::bind_front(&Gateway::Serve, gateway.get())));
  return gateway;
}

Result<std::string> Gateway::Admit(const std::string& program) {
  const std::string user = fmt::format("caller-{}", programs_.size());
  programs_[user] = program;
  KSTAGE_ASSIGN(const TlsIdentity identity, authority_.IssueClient(user));
  Value kubeconfig =
      KubeconfigOf("kstage-gateway", fmt::format("https://127.0.0.1:{}", server_->port()),
                   authority_.certificate(), user, identity);
  kubeconfig = kubeconfig.With(
      "contexts",
      Value::Array({kubeconfig["contexts"].at(0).WithPath({"context", "namespace"}, ns_)}));
  std::string path = folder_.path() / (user + ".kubeconfig");
  KSTAGE_TRY(WriteFile(path, ToYaml(kubeconfig), 0600));
  return path;
}

HttpReply Gateway::Serve(const ServerRequest& request) {
  if (std::optional<HttpResponse> refusal = TurnAwayStrangers(request)) return *std::move(refusal);
  return injector_.Serve(request, programs_[request.client->common_name]);
}

}  // namespace kstage::gateway
