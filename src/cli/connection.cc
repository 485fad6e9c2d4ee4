#include "cli/connection.h"

#include <unistd.h>

#include <algorithm>

#include "base/log.h"
#include "cluster/client/session.h"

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

Result<std::unique_ptr<RemoteCluster>> Connect(EventLoop& loop, const Arguments& arguments,
                                               const std::function<bool()>& cancelled) {
  KSTAGE_ASSIGN(ClientConfig config, LoadClientConfig({.kubeconfig = arguments.text("kubeconfig"),
                                                       .context = arguments.text("context"),
                                                       .master = arguments.text("master")}));
  auto cluster = std::make_unique<RemoteCluster>(loop, std::move(config));
  const Time deadline = SaturatingAdd(loop.Now(), arguments.duration("startupTimeout", 15s));
  const auto check = [&]() -> Result<> {
    if (cancelled()) return Fail("stopped before the API server answered");
    return {};
  };
  Session session(loop, *cluster, {.patience = Duration::max(), .check = check});
  for (bool first = true;; first = false) {
    const ApiResult<std::vector<ResourcePtr>> answer = session.Discover("v1");
    if (answer && answer->empty())
      return Fail("{} is not a Kubernetes API server", cluster->server());
    if (answer) return cluster;
    KSTAGE_TRY(session.Check());
    const ApiError& error = answer.error();
    if (!error.transient() || loop.Now() >= deadline) return Fail("{}", error.message);
    if (first && isatty(STDERR_FILENO) != 0)
      Log(LogLevel::kInfo, "waiting for {}", cluster->server());
    KSTAGE_TRY(session.Pause(std::min<Duration>(deadline - loop.Now(), 1s)));
  }
}

}  // namespace kstage::cli
