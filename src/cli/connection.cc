#include "cli/connection.h"

#include "cluster/client/first_answer.h"

namespace kstage::cli {

std::vector<Flag> ConnectionFlags() {
  using enum Flag::Type;
  return {
      {"--kubeconfig", "kubeconfig", kText, "FILE", "The cluster to connect to"},
      {"--context", "context", kText, "NAME",
       "The kubeconfig's context (default: its current one)"},
      {"--master", "master", kText, "URL", "Replaces the kubeconfig's server"},
      {"--startup-timeout", "startupTimeout", kDuration, "DURATION",
       "How long to try again if the server cannot be reached at the start (default 15s)"},
  };
}

Result<> RefuseEmptyConnectionFlags(const Arguments& arguments) {
  for (const std::string_view flag : {"kubeconfig", "context", "master"}) {
    if (arguments[flag].is_string() && arguments.text(flag).empty())
      return Fail("--{} is empty", flag);
  }
  return {};
}

Result<ClientConfig> ClientConfigOf(const Arguments& arguments) {
  return LoadClientConfig({.kubeconfig = arguments.text("kubeconfig"),
                           .context = arguments.text("context"),
                           .master = arguments.text("master")});
}

Result<std::unique_ptr<RemoteCluster>> Connect(EventLoop& loop, const Arguments& arguments,
                                               const std::function<bool()>& cancelled) {
  KSTAGE_ASSIGN(ClientConfig config, ClientConfigOf(arguments));
  auto cluster = std::make_unique<RemoteCluster>(loop, std::move(config));
  KSTAGE_TRY(AwaitServer(loop, *cluster, cluster->server(),
                         arguments.duration("startupTimeout", 15s), cancelled));
  return cluster;
}

}  // namespace kstage::cli
