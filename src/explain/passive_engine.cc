#include "explain/passive_engine.h"

#include <algorithm>

#include "base/log.h"
#include "stage/compiler.h"

namespace kstage {

void MakePassive(Configuration& configuration) {
  configuration.kubelet.lease_duration = 0s;
  configuration.controllers.clear();
}

void ConsiderClusterStages(Session& session, bool names_none, Configuration& configuration) {
  if (configuration.cluster_stages) return;
  const ApiResult<std::vector<Value>> stages = session.List(stage::kStageKind);
  if (!stages && stages.error().code != 404 && names_none) {
    Log(LogLevel::kWarning, "the cluster's Stages are left out: {}", stages.error().message);
  }
  if (!stages || stages->empty()) return;
  if (names_none) {
    configuration.stages.clear();
    configuration.cluster_stages = true;
    Log(LogLevel::kInfo, "these are the cluster's Stages, which run under --enable-crds Stage");
  } else {
    Log(LogLevel::kWarning, "the cluster's Stages are left out without --enable-crds Stage");
  }
}

void AwaitCache(Engine& engine, Duration patience) {
  Executor& loop = engine.runtime().executor();
  const auto started = [&] { return engine.started(); };
  while (!loop.RunUntil(started, SaturatingAdd(loop.Now(), std::max<Duration>(patience, 1s)))) {
    const Engine::Health health = engine.health();
    for (const std::string& line : health.failing) Log(LogLevel::kWarning, "{}", line);
    if (!health.failing.empty()) return;
    for (const std::string& line : health.missing) Log(LogLevel::kInfo, "{}", line);
  }
}

}  // namespace kstage
