#include "base/log.h"
#include "cli/cluster_commands.h"

namespace kstage::cli {
namespace {

Result<> DeleteOne(const ClusterFolder& folder, const ClusterCall& call) {
  KSTAGE_ASSIGN(const UniqueFd lock, folder.Lock(false));
  if (!lock) {
    Log(LogLevel::kWarning, "there is no cluster \"{}\"", folder.name());
    return {};
  }
  if (call.dry_run) {
    KSTAGE_ASSIGN(const ClusterRecord record, folder.Read());
    std::string script = LocalCluster(folder, record).StopScript();
    if (!record.kubeconfig.empty())
      script +=
          fmt::format("# Remove the context {} from {}\n", folder.context(), record.kubeconfig);
    return Show(script + ShellWords({{"rm", "-rf", folder.path()}}) + "\n");
  }
  KSTAGE_TRY(
      RemoveCluster(folder, call.arguments.text("kubeconfig"), call.arguments["force"].boolean()));
  Log(LogLevel::kInfo, "deleted the cluster \"{}\"", folder.name());
  return {};
}

Result<> Delete(const ClusterCall& call) {
  if (!call.arguments["all"].boolean()) return DeleteOne(call.folder, call);
  KSTAGE_ASSIGN(const std::vector<ClusterFolder> folders, ClusterFolder::All());
  Diagnostics failures;
  for (const ClusterFolder& folder : folders) {
    if (const Result<> deleted = DeleteOne(folder, call); !deleted)
      failures.push_back({.message = deleted.error().message});
  }
  return Report(failures);
}

Result<> Start(const ClusterCall& call) {
  KSTAGE_ASSIGN(const UniqueFd lock, call.folder.Lock(false));
  KSTAGE_ASSIGN(const LocalCluster cluster, LocalCluster::Open(call.folder));
  if (call.dry_run) return Show(cluster.StartScript());
  Operation operation;
  if (const Duration timeout = call.arguments.duration("timeout", 0s); timeout > 0s)
    operation.LimitTo(timeout);
  KSTAGE_TRY(cluster.Resume(operation));
  Log(LogLevel::kInfo, "the cluster \"{}\" is ready", call.folder.name());
  return {};
}

Result<> Stop(const ClusterCall& call) {
  KSTAGE_ASSIGN(const UniqueFd lock, call.folder.Lock(false));
  KSTAGE_ASSIGN(const LocalCluster cluster, LocalCluster::Open(call.folder));
  if (call.dry_run) return Show(cluster.StopScript());
  KSTAGE_TRY(cluster.Stop());
  Log(LogLevel::kInfo, "stopped the cluster \"{}\"", call.folder.name());
  return {};
}

}  // namespace

std::vector<Command> ClusterLifeCommands() {
  using enum Flag::Type;
  return {
      OnCluster({.name = "delete cluster",
                 .summary = "End a cluster, and remove its data and its context",
                 .example = "kstage delete cluster --name demo\nkstage delete cluster --all",
                 .flags = {{"--all", "all", kSwitch, "", "Every cluster"},
                           {"--force", "force", kSwitch, "",
                            "Even if its record or the kubeconfig cannot be read"},
                           {"--kubeconfig", "kubeconfig", kText, "FILE",
                            "Also remove the context from this file"}}},
                Delete),
      OnCluster(
          {.name = "start cluster",
           .summary = "Start a cluster's components, and wait until they are ready",
           .example = "kstage start cluster --name demo",
           .flags = {{"--timeout", "timeout", kDuration, "DURATION", "Give up after this time"},
                     {.names = "--wait", .key = "wait", .type = kDuration, .hidden = true}}},
          Start),
      OnCluster({.name = "stop cluster",
                 .summary = "End a cluster's processes, and keep its data",
                 .example = "kstage stop cluster --name demo"},
                Stop),
  };
}

}  // namespace kstage::cli
