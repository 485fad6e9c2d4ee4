#include <filesystem>

#include "cli/cluster_commands.h"
#include "cli/engine_flags.h"
#include "local_cluster/creation.h"
#include "local_cluster/user_kubeconfig.h"

namespace kstage::cli {
namespace {

using enum Flag::Type;

// Those that are handed on to `kstage run`.
std::vector<Flag> KubeletFlags() {
  std::vector<Flag> flags = StageFlags();
  std::erase_if(flags, [](const Flag& flag) { return flag.key == "config" || flag.key == "v"; });
  flags.append_range(TrustFlags());
  return flags;
}

Flag FlagOf(const ClusterOption& option) {
  Flag flag{.names = option.flag,
            .key = option.key,
            .placeholder = "TEXT",
            .help = option.help,
            .hidden = option.help.empty() || option.support != ClusterOption::Support::kFull};
  if (option.type == ClusterOption::Type::kSwitch) flag.type = kSwitch;
  if (option.type == ClusterOption::Type::kList) flag.type = kList;
  if (option.type == ClusterOption::Type::kCount) flag.type = kCount;
  if (flag.type == kList) flag.placeholder = "NAME";
  if (flag.type == kCount || option.type == ClusterOption::Type::kNumber) flag.placeholder = "N";
  if (option.key.ends_with("Binary")) flag.placeholder = "FILE";
  return flag;
}

std::vector<std::string> KubeletArguments(const Arguments& arguments, const Value& options) {
  std::vector<std::string> result;
  if (NodeSelectionModes(options) == 0) result.emplace_back("--manage-all-nodes");
  const auto add = [&](std::string_view flag, const Value& given) {
    if (given.boolean()) result.emplace_back(flag);
    for (const Value& item : given.is_string() ? std::span(&given, 1) : given.items())
      result.push_back(fmt::format("{}={}", flag, item.str()));
  };
  for (const Flag& flag : KubeletFlags()) add(flag.names, arguments[flag.key]);
  add("--enable-crds", options["enableCRDs"]);
  add("--v", arguments["v"]);
  return result;
}

// The kubelet's configuration is checked here, so that a fault in it stops us before all else.
Configuration CheckKubelet(const Arguments& arguments, std::vector<Document> documents,
                           const ClusterOptions& options, Diagnostics& diagnostics) {
  Value flags = Value::Object({{"enableCRDs", options["enableCRDs"]}});
  for (const Flag& flag : KubeletFlags()) flags = flags.With(flag.key, arguments[flag.key]);
  return ConfigureFrom(Arguments(flags), {.documents = std::move(documents)}, diagnostics);
}

Result<> Create(const ClusterCall& call) {
  const Arguments& arguments = call.arguments;
  KSTAGE_ASSIGN(const std::vector<Document> documents, call.Documents());
  Diagnostics diagnostics;
  ClusterOrder order{.options = ReadClusterOptions(documents, arguments.all(), diagnostics)};
  const Configuration kubelet = CheckKubelet(arguments, documents, order.options, diagnostics);
  KSTAGE_TRY(Report(diagnostics));

  for (const Document& document : documents) order.documents.push_back(document.value());
  order.kubelet_arguments = KubeletArguments(arguments, kubelet.options);
  order.Equip(kubelet);
  order.kubeconfig =
      arguments["kubeconfig"].is_null() ? DefaultKubeconfig() : arguments.text("kubeconfig");
  if (!order.kubeconfig.empty()) order.kubeconfig = std::filesystem::absolute(order.kubeconfig);

  // The user's own Stages may never make a node Ready.
  const bool starts_nodes = kubelet.has_base_pack && order.options.has(kKubelet) &&
                            NodeSelectionModes(kubelet.options.Without("manageAllNodes")) == 0;
  const CreationOptions options{.nodes = arguments["nodes"].integer(),
                                .wait = arguments.duration("wait", starts_nodes ? 2min : 0s),
                                .timeout = arguments.duration("timeout", 0s)};
  if (call.dry_run) return CreationScript(call.folder, order, options).and_then(Show);
  return CreateCluster(call.folder, order, options);
}

}  // namespace

Command CreateClusterCommand() {
  std::vector<Flag> flags{
      {"--nodes", "nodes", kCount, "N", "Make this many nodes, as \"kstage scale node\" does"},
      {"--kubeconfig", "kubeconfig", kText, "FILE",
       "Where to add the context kwok-NAME (default: as kubectl; empty for nowhere)"},
      {"--wait", "wait", kDuration, "DURATION",
       "How long to wait for those nodes to be Ready (default 2m with a base pack)"},
      {"--timeout", "timeout", kDuration, "DURATION", "Give up after this time"}};
  flags.append_range(KubeletFlags());
  for (const ClusterOption& option : ClusterOptionTable()) {
    if (!option.flag.empty()) flags.push_back(FlagOf(option));
  }
  flags.push_back({"--extra-args", "extraArgs", kRepeated, "COMPONENT=FLAG=VALUE",
                   "One more flag for a component"});
  return OnCluster({.name = "create cluster",
                    .summary = "Start a control plane on this machine, with simulated nodes",
                    .example = "kstage create cluster --nodes 100\n"
                               "kstage create cluster --runtime embedded --nodes 1000\n"
                               "kstage create cluster --name oom --pack kubelet,oom -c rules.yaml",
                    .flags = std::move(flags)},
                   Create);
}

}  // namespace kstage::cli
