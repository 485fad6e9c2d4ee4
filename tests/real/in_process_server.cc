#include "real/in_process_server.h"

#include "support/values.h"

namespace kstage::testing {

InProcessServer::InProcessServer(EventLoop& loop, EmbeddedOptions options)
    : authority_(Must(CertificateAuthority::Create("test"))),
      cluster_(loop, options),
      server_(
          Must(apiserver::Server::Listen(loop, cluster_,
                                         {.identity = Must(authority_.IssueServer({"127.0.0.1"})),
                                          .client_authorities = authority_.certificate(),
                                          .token_secret = Must(NewPrivateKey())}))) {}

ClientConfig InProcessServer::ConfigFor(const std::string& user,
                                        const std::vector<std::string>& groups) const {
  ClientConfig config{.server = {.scheme = "https", .address = {"127.0.0.1", server_->port()}},
                      .trust = {.authorities = authority_.certificate()}};
  if (!user.empty()) config.credential.identity = Must(authority_.IssueClient(user, groups));
  return config;
}

void InProcessServer::AddNamespace(const std::string& name) {
  Must(cluster_.Load(Yaml(fmt::format(
      "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: default, namespace: {}}}}}",
      name))));
}

}  // namespace kstage::testing
