#include <absl/strings/strip.h>

#include <csignal>

#include "base/environment.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/connection.h"
#include "cli/output.h"
#include "cluster/client/narrowed_cluster.h"
#include "controllers/pod_probe_marker/api.h"
#include "controllers/pod_probe_marker/daemon.h"
#include "controllers/pod_probe_marker/real_site.h"

namespace kstage::cli {
namespace {

Result<std::string> CriSocket(EventLoop& loop, const Arguments& arguments) {
  const std::string given = arguments.text("criSocket");
  if (!given.empty()) return std::string(absl::StripPrefix(given, "unix://"));
  return probes::FindCriSocket(loop,
                               arguments["runDir"].is_null() ? "/run" : arguments.text("runDir"));
}

ExitCode RunAgent(const Arguments& arguments) {
  std::string node = arguments.text("nodeName");
  if (node.empty()) node = EnvironmentVariable("NODE_NAME");
  if (node.empty()) {
    PrintError("say which node this is, with --node-name or $NODE_NAME");
    return kBadUsage;
  }
  EventLoop loop;
  const Result<std::string> socket = CriSocket(loop, arguments);
  if (!socket) return PrintError(socket.error().message);

  bool stopping = false;
  for (const int signal : {SIGTERM, SIGINT}) loop.OnSignal(signal, [&] { stopping = true; });
  const Result<probes::ProbeSites> sites = probes::RealSites(loop, *socket);
  if (!sites) return PrintError(sites.error().message);
  const auto connected = Connect(loop, arguments, [&] { return stopping; });
  if (!connected) return stopping ? kSuccess : PrintError(connected.error().message);

  NarrowedCluster cluster(**connected, node);
  Metrics metrics;
  Runtime runtime(loop, cluster, metrics, {.seed = Random::SeedFromSystem()});
  const Prerequisites explained("the agent", {runtime.cache().Open(probes::kNodeProbeKind)});
  const probes::Daemon daemon(runtime, [](const Value&, Reader&) { return true; }, *sites);
  Log(LogLevel::kInfo, "probing the pods of node {} through {}", node, *socket);
  loop.RunUntil([&] { return stopping; }, Time::max());
  runtime.StopReconciling();
  loop.RunUntil([&] { return runtime.idle(); }, loop.Now() + 5s);
  return kSuccess;
}

}  // namespace

Command ProbeAgentCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags = ConnectionFlags();
  flags.append_range(std::vector<Flag>{
      {"--node-name", "nodeName", kText, "NAME", "This node (default $NODE_NAME)"},
      {"--cri-socket", "criSocket", kText, "PATH", "The container runtime's socket"},
      {"--run-dir", "runDir", kText, "FOLDER",
       "Where to look for that, if it is not given (default /run)"},
  });
  return {.name = "probe-agent",
          .summary = "Run the probes of PodProbeMarkers on this real node",
          .example = "kstage probe-agent --node-name worker-1 --cri-socket /run/crio/crio.sock",
          .flags = std::move(flags),
          .run = RunAgent};
}

}  // namespace kstage::cli
