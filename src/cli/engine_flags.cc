#include "cli/engine_flags.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "engine/document_loader.h"

namespace kstage::cli {

using enum Flag::Type;

void ApplyLogLevel(const std::string& given, Diagnostics& diagnostics) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kLevels{
      {{"DEBUG", "-4"}, {"INFO", "0"}, {"WARN", "4"}, {"ERROR", "8"}}};
  if (given.empty()) return;
  const std::string name = absl::AsciiStrToUpper(given);
  for (size_t i = 0; i < kLevels.size(); ++i) {
    if (name == kLevels[i].first || name == kLevels[i].second)
      return SetLogLevel(static_cast<LogLevel>(i));
  }
  diagnostics.push_back(
      {.message = fmt::format("-v: \"{}\" is not DEBUG, INFO, WARN or ERROR", given)});
}

std::vector<Flag> StageFlags() {
  return {
      {"-c,--config", "config", kList, "PATH",
       "Stages and rules: a file, a folder, a kustomization, or -"},
      {"--pack", "pack", kList, "NAME", "Built-in Stages to load; see \"kstage packs\""},
      {"--controller", "controller", kList, "NAME",
       "Built-in controllers to run: pod-probe-marker, kata-config, integration"},
      {"--feature-gates", "featureGates", kList, "NAME=BOOL",
       "Switches of the controllers: EnablePodProbeMarkerOnServerless"},
      {"--kata-extension", "kataExtension", kText, "NAME",
       "The OS extension that kata-config asks for (default kata-containers)"},
      {"--kata-monitor-image", "kataMonitorImage", kText, "IMAGE",
       "The image of the monitor that kata-config runs"},
      {"-v,--v", "v", kText, "LEVEL", "DEBUG, INFO (the default), WARN or ERROR"},
  };
}

std::vector<Flag> EngineFlags() {
  std::vector<Flag> flags = StageFlags();
  flags.append_range(std::vector<Flag>{
      {"--manage-all-nodes", "manageAllNodes", kSwitch, "", "Manage every node"},
      {"--manage-single-node", "manageSingleNode", kText, "NAME", "Manage this node alone"},
      {"--manage-nodes-with-label-selector", "manageNodesWithLabelSelector", kText, "SELECTOR",
       "Manage the nodes with these labels"},
      {"--manage-nodes-with-annotation-selector", "manageNodesWithAnnotationSelector", kText,
       "SELECTOR", "Manage the nodes with these annotations"},
      {"--disregard-status-with-label-selector", "disregardStatusWithLabelSelector", kText,
       "SELECTOR", "Stage no object with these labels"},
      {"--disregard-status-with-annotation-selector", "disregardStatusWithAnnotationSelector",
       kText, "SELECTOR", "Stage no object with these annotations"},
      {"--cidr", "cidr", kText, "CIDR",
       "Pod addresses for nodes without a CIDR (default 10.0.0.0/24)"},
      {"--node-ip", "nodeIP", kText, "IP", "The InternalIP of nodes that have none"},
      {"--node-cidr", "nodeCIDR", kText, "CIDR",
       "In place of --node-ip: give each such node an InternalIP of its own from here"},
      {"--node-name", "nodeName", kText, "NAME", "The Hostname of nodes that have none"},
      {"--node-port", "nodePort", kCount, "PORT", "The kubelet port that nodes report"},
      {"--node-lease-duration-seconds", "nodeLeaseDurationSeconds", kCount, "SECONDS",
       "Hold a Lease of this length for each node; 0 for none"},
      {"--camel-operator-id", "camelOperatorID", kText, "ID",
       "Skip Camel K objects that name another operator (default camel-k)"},
      {"--camel-operator-namespace", "camelOperatorNamespace", kText, "NAMESPACE",
       "Where shared IntegrationPlatforms and IntegrationKits are"},
      {"--camel-runtime-version", "camelRuntimeVersion", kText, "VERSION",
       "For Integrations and platforms that name none (default 3.33.2)"},
      {"--camel-runtime-provider", "camelRuntimeProvider", kText, "NAME",
       "Likewise: quarkus or plain-quarkus (the default, except for versions 1.x)"},
      {"--poll-interval", "pollInterval", kDuration, "DURATION",
       "How often metrics are computed, and kinds without a watch listed (default 15s)"},
  });
  return flags;
}

std::vector<Flag> TrustFlags() {
  return {
      {"--trust-cluster-stages", "trustClusterStages", kSwitch, "",
       "Let Stages from the cluster use env, expandenv and getHostByName"},
      {"--trust-cluster-rules", "trustClusterRules", kSwitch, "",
       "Let rules from the cluster run commands, read files and connect from this host"},
  };
}

Configuration ConfigureFrom(const Arguments& arguments, ConfigurationSources sources,
                            Diagnostics& diagnostics) {
  ApplyLogLevel(arguments.text("v"), diagnostics);
  sources.documents.append_range(LoadDocuments(arguments.list("config"), diagnostics));
  sources.packs = arguments.list("pack");
  sources.controllers = arguments.list("controller");
  sources.flags = arguments.all();
  Configuration configuration = Configure(sources, diagnostics);
  Duration& poll_interval = configuration.runtime.poll_interval;
  poll_interval = arguments.duration("pollInterval", poll_interval);
  if (poll_interval < 1ms)
    diagnostics.push_back({.message = "--poll-interval must be at least 1ms"});
  const Value& provider = arguments["camelRuntimeProvider"];
  if (!provider.str().empty() && provider != "quarkus" && provider != "plain-quarkus")
    diagnostics.push_back({.message = "--camel-runtime-provider must be quarkus or plain-quarkus"});
  return configuration;
}

std::vector<Flag> SimulationFlags() {
  return {
      {"--nodes", "nodes", kCount, "N", "Add this many nodes to those of the manifests"},
      {"--no-stand-ins", "noStandIns", kSwitch, "",
       "Leave workloads without pods, and pods unbound"},
      {"--start", "start", kTime, "TIME", "The time at the start (default 2025-01-01T00:00:00Z)"},
      {"--seed", "seed", kCount, "N", "The same seed gives the same output (default 0)"},
  };
}

void DefaultToLeases(Configuration& configuration) {
  if (configuration.has_base_pack && !configuration.options.has("nodeLeaseDurationSeconds"))
    configuration.kubelet.lease_duration = 40s;
}

ClusterInput ReadClusterInput(const Arguments& arguments, Diagnostics& diagnostics) {
  constexpr int64_t kMostNodes = 100'000;
  std::vector<Document> objects = LoadDocuments(arguments.list("filename"), diagnostics);
  Configuration configuration =
      ConfigureFrom(arguments, {.documents = TakeRules(objects)}, diagnostics);
  if (arguments["nodes"].integer() > kMostNodes) {
    diagnostics.push_back({.message = fmt::format("--nodes must be at most {}", kMostNodes)});
  }
  AddMissingCrds(configuration.crds, objects);
  return {std::move(objects), std::move(configuration)};
}

PreparedSimulation PrepareSimulation(const Arguments& arguments, Diagnostics& diagnostics) {
  auto [objects, configuration] = ReadClusterInput(arguments, diagnostics);
  if (HasErrors(diagnostics)) return {};
  // The rules among the manifests are loaded as it is.
  configuration.cluster_stages = false;
  configuration.usage.live_kinds.clear();

  auto simulation = std::make_unique<Simulation>(
      arguments["seed"].integer(),
      ParseTime(arguments.text("start")).value_or(VirtualExecutor::kDefaultStart));
  simulation->Load(objects, diagnostics);
  simulation->AddNodes(static_cast<int>(arguments["nodes"].integer()));
  if (!arguments["noStandIns"].boolean()) simulation->StartStandIns(configuration.usage);
  return {std::move(simulation), std::move(configuration)};
}

}  // namespace kstage::cli
