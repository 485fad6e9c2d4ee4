#include "local_cluster/logs.h"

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

}  // namespace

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
