#include <fcntl.h>

#include <array>
#include <thread>

#include "cli/cluster_commands.h"

namespace kstage::cli {
namespace {

Result<std::string> LogFile(const ClusterFolder& folder, const std::string& name) {
  KSTAGE_ASSIGN(const ClusterRecord record, folder.Read());
  if (record.Find(name) != nullptr) return folder.log(name);
  if (name == "audit") {
    if (access(folder.log(name).c_str(), F_OK) == 0) return folder.log(name);
    return Fail("there is no audit log: create the cluster with --kube-audit-policy");
  }
  std::string names;
  for (const Component& component : record.components) names += component.name + ", ";
  return Fail("the cluster has no component \"{}\"; name one of {}or audit", name, names);
}

Result<> Logs(const ClusterCall& call) {
  KSTAGE_ASSIGN(const std::string path, LogFile(call.folder, call.arguments.text("component")));
  const bool follow = call.arguments["follow"].boolean();
  if (call.dry_run)
    return Show((follow ? "tail -n +1 -f " : "cat ") + ShellWords({&path, 1}) + "\n");
  const UniqueFd file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 65536> buffer;
  while (true) {
    const ssize_t size = file ? read(file.get(), buffer.data(), buffer.size()) : -1;
    if (size < 0) return Fail("cannot read {}: {}", path, SystemMessage());
    KSTAGE_TRY(Show({buffer.data(), static_cast<size_t>(size)}));
    if (size > 0) continue;
    if (!follow || !call.folder.exists()) return {};
    std::this_thread::sleep_for(100ms);
  }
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
