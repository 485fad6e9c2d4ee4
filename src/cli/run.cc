#include <mimalloc.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <optional>

#include "base/environment.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/connection.h"
#include "cli/engine_flags.h"
#include "cli/output.h"
#include "engine/document_loader.h"
#include "engine/engine.h"
#include "engine/routes.h"

namespace kstage::cli {
namespace {

// Kubernetes kills a pod 30 s after SIGTERM.
constexpr Duration kStopTimeout = 10s;
// Left alone, the allocator keeps the pages that a burst has freed until the next one.
constexpr Duration kReturnMemoryEvery = 1s;

std::vector<Document> ReadDefaultFile(Diagnostics& diagnostics) {
  const std::optional<std::string> file = DefaultConfigFile();
  if (!file) return {};
  return LoadDocuments({&*file, 1}, diagnostics);
}

std::string Identity(Random random) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{}", host.data(), random.Uuid());
}

Configuration ConfigureRun(const Arguments& arguments, Diagnostics& diagnostics) {
  Configuration configuration = ConfigureFrom(
      arguments, {.documents = ReadDefaultFile(diagnostics), .on_real_cluster = true}, diagnostics);
  // The variables that OpenShift's own operator reads.
  for (const auto& [option, variable] :
       {std::pair("kataExtension", "SANDBOXED_CONTAINERS_EXTENSION"),
        std::pair("kataMonitorImage", "RELATED_IMAGE_KATA_MONITOR")}) {
    const std::string value = EnvironmentVariable(variable);
    if (value.empty() || configuration.options.has(option)) continue;
    configuration.options = configuration.options.With(option, value);
  }
  configuration.trust_cluster_stages = arguments["trustClusterStages"].boolean();
  configuration.runtime.seed = Random::SeedFromSystem();
  configuration.kubelet.identity = Identity(Random(Random::SeedFromSystem()));
  DefaultToLeases(configuration);
  if (arguments["leaderElect"] != false) {
    const std::string given = arguments.text("leaderElectionNamespace");
    configuration.election_namespace = given.empty() ? kubelet::kNodeLeaseNamespace : given;
    // Without node leases, a configuration from KWOK may well have no right to any Lease.
    if (configuration.kubelet.lease_duration > 0s || arguments["leaderElect"].boolean()) {
      configuration.kubelet.election_namespace = configuration.election_namespace;
    }
  }
  if (arguments["tracingEndpoint"].is_string()) {
    diagnostics.push_back({.severity = Diagnostic::Severity::kWarning,
                           .message = "kstage sends no traces, so --tracing-endpoint is ignored"});
  }
  return configuration;
}

ExitCode Run(const Arguments& arguments) {
  Diagnostics diagnostics;
  const Configuration configuration = ConfigureRun(arguments, diagnostics);
  if (!PrintDiagnostics(diagnostics)) return kFailure;
  // Managing every node by default would take over those that have a real kubelet.
  if (NodeSelectionModes(configuration.options) == 0 && StagesNodesOrPods(configuration)) {
    PrintError(
        "say which nodes to manage: --manage-all-nodes, --manage-single-node, or a "
        "--manage-nodes-with-… selector");
    return kBadUsage;
  }

  EventLoop loop;
  bool stopping = false;
  for (const int signal : {SIGTERM, SIGINT}) {
    loop.OnSignal(signal, [&stopping, signal] {
      if (std::exchange(stopping, true)) std::_Exit(128 + signal);
    });
  }
  std::unique_ptr<RemoteCluster> cluster;
  std::optional<Engine> engine;
  Routes routes(configuration, stopping);
  const auto server = routes.Listen(loop);
  if (!server) return PrintError(server.error().message);
  auto connected = Connect(loop, arguments, [&] { return stopping; });
  if (!connected) return stopping ? kSuccess : PrintError(connected.error().message);
  cluster = *std::move(connected);

  engine.emplace(loop, *cluster, configuration);
  if (*server) routes.Start(loop, *engine, (*server)->on_loopback());
  loop.RunUntil([&] { return stopping || engine->started(); }, Time::max());
  Log(LogLevel::kInfo, "running {} Stages on {}", engine->stages().stages().size(),
      cluster->server());
  while (!loop.RunUntil([&] { return stopping; }, loop.Now() + kReturnMemoryEvery)) {
    mi_collect(/*force=*/true);
  }
  const bool clean = engine->Stop(loop.Now() + kStopTimeout);
  Log(clean ? LogLevel::kInfo : LogLevel::kWarning, "stopped{}",
      clean ? "" : " with writes unanswered");
  return kSuccess;
}

}  // namespace

Command RunCommand() {
  using enum Flag::Type;
  std::vector<Flag> flags = ConnectionFlags();
  flags.append_range(EngineFlags());
  flags.append_range(TrustFlags());
  flags.append_range(std::vector<Flag>{
      {"--enable-crds", "enableCRDs", kList, "KIND",
       "Also read these from the cluster, live: Stage, Metric, or ResourceUsage, Logs, Exec, "
       "Attach, PortForward and their Cluster forms"},
      {"--leader-elect", "leaderElect", kSwitch, "",
       "Take turns with other instances through Leases; =false if this is the only one"},
      {"--leader-election-namespace", "leaderElectionNamespace", kText, "NAME",
       "Where the Leases for that are (default kube-node-lease)"},
      {"--server-address", "serverAddress", kText, "HOST:PORT",
       "Serve health, metrics and the kubelet endpoint here (default: --node-port on every "
       "address)"},
      {"--tls-cert-file", "tlsCertFile", kText, "FILE",
       "The certificate for TLS there (default: one made at start, which nobody trusts)"},
      {"--tls-private-key-file", "tlsPrivateKeyFile", kText, "FILE", "The certificate's key"},
      {"--client-ca-file", "clientCAFile", kText, "FILE",
       "Except for health and webhooks, serve only callers with a certificate from this authority"},
      {"--allow-unauthenticated-streams", "allowUnauthenticatedStreams", kSwitch, "",
       "Serve logs, exec, attach and port-forward to anyone, even beyond loopback"},
      {"--tracing-endpoint", "tracingEndpoint", kText, "HOST:PORT",
       "Accepted for KWOK's sake, and ignored"},
      {"--tracing-sampling-rate-per-million", "tracingRate", kCount, "N", "Likewise"},
  });
  return {.name = "run",
          .summary = "Run Stages on a real cluster",
          .example = "kstage run --manage-nodes-with-annotation-selector kwok.x-k8s.io/node=fake",
          .flags = std::move(flags),
          .run = Run};
}

}  // namespace kstage::cli
