#include "local_cluster/logs.h"

#include "base/log.h"
#include "cli/cluster_commands.h"

namespace kstage::cli {
namespace {

Result<> Logs(const ClusterCall& call) {
  KSTAGE_ASSIGN(const std::string path, FindLog(call.folder, call.arguments.text("component")));
  const bool follow = call.arguments["follow"].boolean();
  if (call.dry_run)
    return Show((follow ? "tail -n +1 -f " : "cat ") + ShellWords({&path, 1}) + "\n");
  return ReadLog(call.folder, path, follow, Show);
}

Result<> ExportAllLogs(const ClusterCall& call) {
  const std::filesystem::path given = call.arguments.text("folder");
  const std::filesystem::path target =
      given.empty() ? call.folder.path() / "export/logs" : given / call.folder.name();
  if (call.dry_run)
    return Show(fmt::format("# Copy the logs and the settings to {}\n", target.string()));
  KSTAGE_TRY(ExportLogs(call.folder, target));
  Log(LogLevel::kInfo, "exported the logs to {}", target.string());
  return {};
}

}  // namespace

Command ExportLogsCommand() {
  return OnCluster(
      {.name = "export logs",
       .summary = "Copy all of a cluster's logs to a folder",
       .example = "kstage export logs artifacts/",
       .flags = {{"folder", "folder", Flag::Type::kText, "FOLDER",
                  "They go in FOLDER/NAME (default: export/logs in the cluster's folder)"}}},
      ExportAllLogs);
}

Command LogsCommand() {
  using enum Flag::Type;
  return OnCluster({.name = "logs",
                    .summary = "Print the log of a cluster's component",
                    .example = "kstage logs kwok-controller -f\nkstage logs audit",
                    .flags = {{"component", "component", kText, "COMPONENT",
                               "One of \"kstage get components\", or audit", true},
                              {"-f,--follow", "follow", kSwitch, "", "Go on as it grows"}}},
                   Logs);
}

}  // namespace kstage::cli
