#include "cli/connection.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "base/log.h"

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
  for (bool first = true; !cancelled(); first = false) {
    std::optional<ApiResult<std::vector<Resource>>> answer;
    cluster->Discover("v1", [&](auto result) { answer = std::move(result); });
    loop.RunUntil([&] { return answer || cancelled(); }, Time::max());
    if (!answer) break;
    if (*answer && (*answer)->empty())
      return Fail("{} is not a Kubernetes API server", cluster->server());
    if (*answer) return cluster;
    const ApiError& error = answer->error();
    if (!error.transient() || loop.Now() >= deadline) return Fail("{}", error.message);
    if (first && isatty(STDERR_FILENO) != 0)
      Log(LogLevel::kInfo, "waiting for {}", cluster->server());
    loop.RunUntil(cancelled, std::min<Time>(deadline, loop.Now() + 1s));
  }
  return Fail("stopped before the API server answered");
}

}  // namespace kstage::cli
