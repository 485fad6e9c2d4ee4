#include "cluster/client/first_answer.h"

#include <unistd.h>

#include <algorithm>

#include "base/log.h"
#include "cluster/client/session.h"

namespace kstage {

Result<> AwaitServer(Executor& executor, Cluster& cluster, const std::string& server,
                     Duration patience, const std::function<bool()>& cancelled) {
  const Time deadline = SaturatingAdd(executor.Now(), patience);
  const auto check = [&]() -> Result<> {
    if (cancelled()) return Fail("stopped before the API server answered");
    return {};
  };
  Session session(executor, cluster,
                  {.retries = Retries::kNone, .patience = Duration::max(), .check = check});
  for (bool first = true;; first = false) {
    const ApiResult<std::vector<ResourcePtr>> answer = session.Discover("v1");
    if (answer && answer->empty()) return Fail("{} is not a Kubernetes API server", server);
    if (answer) return {};
    KSTAGE_TRY(session.Check());
    const ApiError& error = answer.error();
    const Duration left = deadline - executor.Now();
    const Duration asked = error.retry_after.value_or(0s);
    if (!error.transient() || left <= asked) return Fail("{}", error.message);
    if (first && isatty(STDERR_FILENO) != 0) Log(LogLevel::kInfo, "waiting for {}", server);
    KSTAGE_TRY(session.Pause(std::clamp<Duration>(1s, asked, left)));
  }
}

}  // namespace kstage
