#include "cli/cluster_commands.h"
#include "local_cluster/binaries.h"
#include "net/child_process.h"

namespace kstage::cli {
namespace {

// Becomes the program, so that signals, the terminal and the exit code are its own. Its settings go
// in variables, which also reach kubectl's plugins, and which the user's flags override.
Result<> Become(const ClusterCall& call, const ClusterRecord& record, const std::string& program,
                const std::map<std::string, std::string>& variables) {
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

Result<> Kubectl(const ClusterCall& call) {
  KSTAGE_ASSIGN(const ClusterRecord record, call.folder.Read());
  return Become(call, record, record.kubectl.empty() ? "kubectl" : record.kubectl,
                {{"KUBECONFIG", call.folder.kubeconfig()}});
}

Result<> Etcdctl(const ClusterCall& call) {
  KSTAGE_ASSIGN(const ClusterRecord record, call.folder.Read());
  const std::filesystem::path keys = call.folder.path() / "pki";
  return Become(call, record, record.etcdctl.empty() ? "etcdctl" : record.etcdctl,
                {{"ETCDCTL_ENDPOINTS", record.Find(kEtcd)->probe_server},
                 {"ETCDCTL_CACERT", keys / "etcd-ca.crt"},
                 {"ETCDCTL_CERT", keys / "etcd-client.crt"},
                 {"ETCDCTL_KEY", keys / "etcd-client.key"}});
}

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
