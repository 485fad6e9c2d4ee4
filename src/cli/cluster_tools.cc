#include "cli/cluster_commands.h"
#include "local_cluster/access.h"
#include "local_cluster/binaries.h"
#include "net/child_process.h"

namespace kstage::cli {
namespace {

// Becomes the program, so that signals, the terminal and the exit code are its own.
Result<> Become(const ClusterCall& call, decltype(&KubectlFor) tool_for) {
  KSTAGE_ASSIGN(const ClusterRecord record, call.folder.Read());
  KSTAGE_ASSIGN(const ClusterTool tool, tool_for(call.folder, record));
  const auto& [program, variables] = tool;
  std::vector<std::string> words{program};
  words.append_range(call.arguments.list("rest"));
  const Binaries binaries(record.cache);
  if (call.dry_run) {
    std::vector<std::string> prefix{"env"};
    for (const auto& [name, value] : variables) prefix.push_back(fmt::format("{}={}", name, value));
    if (!program.contains('/')) words[0] = binaries.Find(program).value_or(program);
    return Show(ShellWords(prefix) + " " + ShellWords(words) + "\n");
  }
  if (!program.contains('/')) {
    KSTAGE_ASSIGN(words[0], binaries.Obtain(program));
  }
  return std::unexpected(
      ReplaceProcess({.command = words, .environment = {variables.begin(), variables.end()}}));
}

Result<> Kubectl(const ClusterCall& call) { return Become(call, KubectlFor); }
Result<> Etcdctl(const ClusterCall& call) { return Become(call, EtcdctlFor); }

}  // namespace

std::vector<Command> ClusterToolCommands() {
  return {
      OnCluster({.name = "kubectl",
                 .summary = "Run kubectl on a cluster",
                 .example = "kstage --name demo kubectl get nodes",
                 .passes_on = true},
                Kubectl),
      OnCluster({.name = "etcdctl",
                 .summary = "Run etcdctl on a cluster's etcd",
                 .example = "kstage etcdctl get /registry/minions --prefix --keys-only",
                 .passes_on = true},
                Etcdctl),
  };
}

}  // namespace kstage::cli
