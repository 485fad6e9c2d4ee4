#include "snapshot/snapshot.h"

#include <algorithm>

#include "base/log.h"
#include "cli/cluster_commands.h"
#include "kube/object.h"
#include "snapshot/snapshot_file.h"

namespace kstage::cli {
namespace {

using enum Flag::Type;

constexpr int kPageSize = 500;

Result<> CheckFlags(const Arguments& arguments) {
  if (arguments.text("path").empty()) return Fail("--path must name a file");
  if (arguments["format"] == "etcd")
    return Fail("the format etcd is not supported; use --format k8s");
  if (arguments["record"].boolean())
    return Fail("--record is not supported; without it, the objects are saved as they are now");
  return {};
}

// `connect` is called only if there is work to do.
Result<> Take(const ClusterCall& call, std::vector<std::string> filter,
              const std::function<Result<std::unique_ptr<Session>>(Operation&)>& connect) {
  const Arguments& arguments = call.arguments;
  KSTAGE_TRY(CheckFlags(arguments));
  const std::string path = arguments.text("path");
  if (path != "-") KSTAGE_TRY(CheckIsNew(path));
  if (!arguments["filter"].empty()) filter = arguments.list("filter");
  if (call.dry_run) return Show(fmt::format("# Save {} to {}\n", ShellWords(filter), path));
  Operation operation;
  KSTAGE_ASSIGN(const auto session, connect(operation));
  const int64_t page_size = std::min<int64_t>(arguments["pageSize"].integer(), INT32_MAX);
  KSTAGE_ASSIGN(
      const std::vector<Value> objects,
      TakeSnapshot(*session, filter, page_size > 0 ? static_cast<int>(page_size) : kPageSize));
  if (objects.empty()) return Fail("the cluster has no such object to save");
  KSTAGE_ASSIGN(const std::string bytes, EncodeSnapshot(objects, path));
  KSTAGE_TRY(path == "-" ? Show(bytes) : WriteSnapshot(path, bytes));
  Log(LogLevel::kInfo, "saved {} objects to {}, in the format k8s", objects.size(), path);
  return {};
}

Result<> Save(const ClusterCall& call) {
  return Take(call, {std::string(kEveryKind)}, [&](Operation& operation) {
    return LocalCluster::Open(call.folder).and_then([&](const LocalCluster& cluster) {
      return cluster.Connect(operation);
    });
  });
}

Result<std::unique_ptr<Session>> ConnectElsewhere(const Arguments& arguments,
                                                  Operation& operation) {
  KSTAGE_ASSIGN(ClientConfig config, LoadClientConfig({.kubeconfig = arguments.text("kubeconfig"),
                                                       .context = arguments.text("context")}));
  const std::string user = arguments.text("as");
  if (user.empty() && !arguments["asGroup"].empty()) return Fail("--as-group needs --as");
  if (!user.empty()) config.impersonation = {{"impersonate-user", user}};
  for (const std::string& group : arguments.list("asGroup"))
    config.impersonation.emplace_back("impersonate-group", group);
  KSTAGE_TRY(CheckHeaders(config.impersonation));
  return operation.Connect(std::move(config));
}

Result<> Export(const ClusterCall& call) {
  return Take(call, WorkloadFilter(),
              [&](Operation& operation) { return ConnectElsewhere(call.arguments, operation); });
}

Result<> RestoreFile(const ClusterCall& call) {
  KSTAGE_TRY(CheckFlags(call.arguments));
  const std::string path = call.arguments.text("path");
  Diagnostics diagnostics;
  std::vector<Value> objects = ReadSnapshot(path, std::chrono::system_clock::now(), diagnostics);
  KSTAGE_TRY(Report(diagnostics));
  const std::vector<std::string> filter = call.arguments.list("filter");
  if (call.dry_run) {
    std::string script = "# Stop the controllers\n";
    if (!filter.empty()) script += fmt::format("# Of these, take only {}\n", ShellWords(filter));
    for (const Value& object : objects) {
      if (!BelongsToControlPlane(object))
        script += fmt::format("# Restore {}\n", ObjectView(object).Describe());
    }
    return Show(script + "# Start the controllers\n");
  }
  KSTAGE_ASSIGN(const UniqueFd lock, call.folder.Lock(false));
  KSTAGE_ASSIGN(const LocalCluster cluster, LocalCluster::Open(call.folder));
  {
    Operation operation;
    KSTAGE_ASSIGN(const auto session, cluster.Connect(operation));
    KSTAGE_ASSIGN(objects, Filtered(*session, std::move(objects), filter));
  }
  if (objects.empty()) return Fail("{} has no object that --filter names", path);
  return cluster.Restore(objects);
}

std::vector<Flag> FileFlags(const std::string& otherwise) {
  return {
      {"--path", "path", kText, "FILE", "The snapshot: YAML, gzip if it ends in .gz, or -", true},
      {"--format",
       "format",
       kText,
       "FORMAT",
       "Only k8s: Kubernetes' objects",
       false,
       {"k8s", "etcd"}},
      {"--filter", "filter", kList, "RESOURCE", "Only these (default: " + otherwise + ")"}};
}

}  // namespace

std::vector<Command> SnapshotCommands() {
  std::vector<Flag> export_flags = FileFlags("nodes, workloads and what they need; * for all");
  export_flags.append_range(std::vector<Flag>{
      {"--kubeconfig", "kubeconfig", kText, "FILE", "The cluster to read (default: as kubectl)"},
      {"--context", "context", kText, "NAME", "The kubeconfig's context"},
      {"--as", "as", kText, "USER", "Read as this user"},
      {"--as-group", "asGroup", kList, "GROUP", "And as a member of these groups"},
      {"--page-size", "pageSize", kCount, "N", "Objects in one request (default 500)"},
      {.names = "--page-buffer-size", .key = "pageBufferSize", .type = kCount, .hidden = true},
      {.names = "--record", .key = "record", .type = kSwitch, .hidden = true}});
  return {
      OnCluster({.name = "snapshot save",
                 .summary = "Write a cluster's objects to a file",
                 .example = "kstage snapshot save --path before.yaml",
                 .flags = FileFlags("all but Events")},
                Save),
      OnCluster({.name = "snapshot restore",
                 .summary = "Put a file's objects into a cluster, with their status and owners",
                 .example = "kstage snapshot restore --path before.yaml\n"
                            "kstage snapshot restore --path prod.yaml.gz --filter nodes,pods",
                 .flags = FileFlags("all in the file")},
                RestoreFile),
      OnCluster(
          {.name = "snapshot export",
           .summary = "Write the objects of any cluster to a file, and change nothing there",
           .example = "kstage snapshot export --kubeconfig prod.kubeconfig --path prod.yaml.gz",
           .flags = std::move(export_flags)},
          Export),
  };
}

}  // namespace kstage::cli
