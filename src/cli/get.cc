#include <algorithm>

#include "cli/cluster_commands.h"
#include "local_cluster/access.h"

namespace kstage::cli {
namespace {

using Health = LocalCluster::Health;
using Rows = std::vector<std::vector<std::string>>;

std::string Table(const Rows& rows) {
  std::vector<size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) text += fmt::format("{:{}}   ", row[i], widths[i]);
    text += row.back() + "\n";
  }
  return text;
}

std::string NameOf(Health health) {
  return health == Health::kReady ? "Ready" : health == Health::kStopped ? "Stopped" : "NotReady";
}

std::vector<std::string> RowOf(const ClusterFolder& folder, EventLoop& loop) {
  const Result<LocalCluster> cluster = LocalCluster::Open(folder);
  if (!cluster) return {folder.name(), "0/0", "Failed:" + cluster.error().message};
  std::vector<Health> all;
  for (const Component& component : cluster->record().components)
    all.push_back(cluster->HealthOf(component, loop));
  const bool alike = std::ranges::count(all, all[0]) == std::ssize(all);
  return {folder.name(), fmt::format("{}/{}", std::ranges::count(all, Health::kReady), all.size()),
          NameOf(alike ? all[0] : Health::kNotReady)};
}

Result<> GetClusters(const ClusterCall& call) {
  KSTAGE_ASSIGN(const std::vector<ClusterFolder> folders, ClusterFolder::All());
  EventLoop loop;
  Rows rows{{"NAME", "READY", "STATUS"}};
  std::string names;
  for (const ClusterFolder& folder : folders) {
    names += folder.name() + "\n";
    if (call.arguments["output"] == "wide") rows.push_back(RowOf(folder, loop));
  }
  return Show(rows.size() > 1 ? Table(rows) : names);
}

Result<> GetComponents(const ClusterCall& call) {
  KSTAGE_ASSIGN(const LocalCluster cluster, LocalCluster::Open(call.folder));
  EventLoop loop;
  Rows rows{{"NAME", "STATUS"}};
  std::string names;
  for (const Component& component : cluster.record().components) {
    names += component.name + "\n";
    if (call.arguments["output"] == "wide")
      rows.push_back({component.name, NameOf(cluster.HealthOf(component, loop))});
  }
  return Show(rows.size() > 1 ? Table(rows) : names);
}

Result<> GetKubeconfig(const ClusterCall& call) {
  const Arguments& arguments = call.arguments;
  KSTAGE_ASSIGN(const LocalCluster cluster, LocalCluster::Open(call.folder));
  KSTAGE_ASSIGN(const Value kubeconfig,
                IssueKubeconfig(cluster, {.user = arguments.text("user"),
                                          .groups = arguments.list("group"),
                                          .host = arguments.text("host"),
                                          .insecure = arguments["insecure"].boolean()}));
  return Show(ToYaml(kubeconfig));
}

}  // namespace

std::vector<Command> GetCommands() {
  using enum Flag::Type;
  const Flag output{.names = "-o,--output",
                    .key = "output",
                    .placeholder = "FORMAT",
                    .help = "name (the default), or wide to see their health",
                    .choices = {"name", "wide"}};
  return {
      OnCluster({.name = "get clusters",
                 .summary = "List the local clusters",
                 .example = "kstage get clusters -o wide",
                 .flags = {output}},
                GetClusters),
      OnCluster({.name = "get components",
                 .summary = "List a cluster's processes",
                 .example = "kstage get components -o wide",
                 .flags = {output}},
                GetComponents),
      OnCluster({.name = "get kubeconfig",
                 .summary = "Print a kubeconfig for a cluster",
                 .example = "kstage get kubeconfig > admin.yaml\n"
                            "kstage get kubeconfig --user tester --group testers > tester.yaml",
                 .flags = {{"--user", "user", kText, "NAME", "Sign a certificate for this user"},
                           {"--group", "group", kList, "NAME", "That user's groups (default none)"},
                           {"--host", "host", kText, "HOST[:PORT]",
                            "The server's address, as the client sees it (default 127.0.0.1)"},
                           {"--insecure-skip-tls-verify", "insecure", kSwitch, "",
                            "Let the client believe any server"}}},
                GetKubeconfig),
  };
}

}  // namespace kstage::cli
