#include "local_cluster/creation.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/file.h"
#include "base/log.h"
#include "base/progress.h"
#include "cluster/client/batch.h"
#include "cluster/client/crd.h"
#include "kube/node.h"
#include "kube/object.h"
#include "local_cluster/component_flags.h"
#include "local_cluster/user_kubeconfig.h"
#include "net/janitor.h"
#include "snapshot/scale.h"

namespace kstage {
namespace {

constexpr std::array kSubfolders{"pki", "logs", "pids"};

Result<Scaler> NodeScaler(const ClusterOrder& order, int64_t count) {
  const std::vector<Document> documents(order.documents.begin(), order.documents.end());
  return Scaler::Prepare({.resource = "node", .name = "node", .replicas = count}, documents);
}

// Only the node lifecycle controller takes off the taint that a node is born with.
bool TakesPods(const Value& node, bool untainted) {
  const auto not_ready = [](const Value& taint) {
    return taint["key"] == "node.kubernetes.io/not-ready";
  };
  return NodeView(node).ready() &&
         !(untainted && std::ranges::any_of(NodeView(node).taints().items(), not_ready));
}

Result<> AwaitNodes(const LocalCluster& cluster, Operation& operation, Duration patience,
                    bool untainted) {
  KSTAGE_ASSIGN(const auto session, cluster.Connect(operation));
  KSTAGE_ASSIGN(const ResourcePtr nodes, AsResult(session->Resolve(kNode)));
  const Time deadline = SaturatingAdd(operation.loop().Now(), patience);
  Progress progress("waiting for the nodes");
  while (true) {
    const Time start = operation.loop().Now();
    int waiting = 0;
    KSTAGE_TRY(session->ForEach({nodes}, 500, [&](const Value& node) {
      if (!TakesPods(node, untainted)) ++waiting;
    }));
    if (waiting == 0) return {};
    if (start > deadline) {
      Log(LogLevel::kWarning, "{} nodes are not ready after {}", waiting, FormatDuration(patience));
      return {};
    }
    // The lists should not take the server's time from what they wait for.
    KSTAGE_TRY(operation.Pause(std::clamp<Duration>(operation.loop().Now() - start, 50ms, 5s)));
    progress.Advance(0);
  }
}

Result<> AddDefaultAccount(const LocalCluster& cluster, Operation& operation) {
  KSTAGE_ASSIGN(const auto session, cluster.Connect(operation));
  const Value account = DefaultAccount();
  return ApplyAll(*session, {&account, 1});
}

Result<> MakeCurrent(const ClusterFolder& folder, const std::string& kubeconfig) {
  if (kubeconfig.empty()) return {};
  KSTAGE_ASSIGN(const Value ours, ReadFile(folder.kubeconfig()).and_then(ParseYaml));
  return AddToKubeconfig(kubeconfig, ours);
}

Result<> Build(const ClusterFolder& folder, const ClusterOrder& order,
               const CreationOptions& options, Operation& operation, Blueprint blueprint) {
  ClusterRecord& record = blueprint.record;
  KSTAGE_ASSIGN(const Scaler nodes, NodeScaler(order, options.nodes));
  KSTAGE_TRY(folder.Write(record));
  for (const char* name : kSubfolders) mkdir((folder.path() / name).c_str(), 0700);
  KSTAGE_TRY(WritePrivately(folder.path(), blueprint.files));
  const LocalCluster cluster(folder, record);
  const auto install_crds = [&](Session& session) -> Result<> {
    KSTAGE_TRY(ApplyAll(session, order.crds));
    for (const Value& crd : order.crds) KSTAGE_TRY(AwaitServed(session, crd, Served::kDiscovered));
    return {};
  };
  const auto add_nodes = [&](Session& session) {
    return options.nodes > 0 ? nodes.Run(session) : Result<>();
  };
  KSTAGE_TRY(cluster.Start(operation, install_crds, add_nodes));
  if (options.nodes > 0 && options.wait > 0s) {
    const bool untainted =
        order.options.built_in.contains(kControllerManager) ||
        RunsController(order.options, "nodelifecycle", "node-lifecycle-controller");
    KSTAGE_TRY(AwaitNodes(cluster, operation, options.wait, untainted));
  }
  if (!MakesAccounts(order.options)) KSTAGE_TRY(AddDefaultAccount(cluster, operation));
  KSTAGE_TRY(MakeCurrent(folder, record.kubeconfig));
  record.finished = true;
  return folder.Write(record);
}

Result<> CreateNew(const ClusterFolder& folder, const ClusterOrder& order,
                   const CreationOptions& options) {
  KSTAGE_ASSIGN(const auto janitor, Janitor::Hire([&] {
                  const Result<> removed = RemoveCluster(folder, "", true);
                  if (!removed) Log(LogLevel::kError, "{}", removed.error().message);
                }));
  KSTAGE_ASSIGN(const ClusterPrograms programs,
                ChoosePrograms(order.options, Installing::kAllowed));
  KSTAGE_ASSIGN(Blueprint blueprint, DrawUp(folder, order, programs));
  Operation operation;
  if (options.timeout > 0s) operation.LimitTo(options.timeout);
  const Time start = operation.loop().Now();
  Log(LogLevel::kInfo, "creating the cluster \"{}\" in {}, with Kubernetes {}", folder.name(),
      folder.path().string(), programs.releases.kubernetes.ToString());
  KSTAGE_TRY(Build(folder, order, options, operation, std::move(blueprint)));
  janitor->Dismiss();
  Log(LogLevel::kInfo, "the cluster is ready after {:.1f} s; try: {} get nodes",
      (operation.loop().Now() - start) / 1.0s,
      order.kubeconfig.empty() ? "kstage --name " + folder.name() + " kubectl"
                               : "kubectl --context " + folder.context());
  return {};
}

// Tests that are meant for one version must not run on a cluster that is left from another.
Result<> CheckRelease(const ClusterFolder& folder, const ClusterRecord& record,
                      const ClusterOptions& options) {
  if (!options.kubernetes) return {};
  const std::optional<Release> release =
      record.embedded ? kEmbeddedKubernetes
                      : Release::FindIn(VersionTextOf(record.Find(kApiServer)->program));
  if (!release || release->series() == options.kubernetes->series()) return {};
  return Fail(
      "the cluster \"{}\" exists with Kubernetes {}, and {} is wanted; delete it, or choose "
      "another --name",
      folder.name(), release->ToString(), options.kubernetes->ToString());
}

// Nor on the other API server.
Result<> CheckRuntime(const ClusterFolder& folder, const ClusterRecord& record,
                      const ClusterOptions& options) {
  if (!options.names_runtime || options.embedded() == record.embedded) return {};
  return Fail(
      "the cluster \"{}\" exists with the runtime {}, and {} is wanted; delete it, or choose "
      "another --name",
      folder.name(), record.embedded ? "embedded" : "binary", options.text("runtime"));
}

// The script that asked for it will go on with kubectl, which must not find another cluster.
Result<> StartExisting(const LocalCluster& cluster, const std::string& kubeconfig,
                       Duration timeout) {
  Log(LogLevel::kInfo, "the cluster \"{}\" exists, and keeps the settings that it was created with",
      cluster.folder().name());
  Operation operation;
  if (timeout > 0s) operation.LimitTo(timeout);
  KSTAGE_TRY(cluster.Start(operation));
  return MakeCurrent(cluster.folder(), kubeconfig);
}

}  // namespace

Result<> CreateCluster(const ClusterFolder& folder, const ClusterOrder& order,
                       const CreationOptions& options) {
  KSTAGE_TRY(NodeScaler(order, options.nodes));
  while (true) {
    KSTAGE_ASSIGN(const UniqueFd lock, folder.Lock(true));
    if (std::error_code ignored; !folder.has_record()) {
      if (std::filesystem::is_empty(folder.path(), ignored))
        return CreateNew(folder, order, options);
      return Fail("{} is not empty, and is no cluster of kstage's", folder.path().string());
    }
    KSTAGE_ASSIGN(const ClusterRecord record, folder.Read());
    if (record.finished) {
      KSTAGE_TRY(CheckRuntime(folder, record, order.options));
      KSTAGE_TRY(CheckRelease(folder, record, order.options));
      return StartExisting(LocalCluster(folder, record), order.kubeconfig, options.timeout);
    }
    // The machine went down during an earlier attempt.
    KSTAGE_TRY(RemoveCluster(folder, "", true));
  }
}

Result<std::string> CreationScript(const ClusterFolder& folder, const ClusterOrder& order,
                                   const CreationOptions& options) {
  if (const Result<LocalCluster> existing = LocalCluster::Open(folder))
    return "# The cluster exists. Of these, only what does not run is started.\n" +
           existing->StartScript();
  KSTAGE_ASSIGN(const ClusterPrograms programs, ChoosePrograms(order.options, Installing::kNotNow));
  KSTAGE_ASSIGN(const Blueprint blueprint, DrawUp(folder, order, programs));
  std::vector<std::string> make{"mkdir", "-p", "-m", "700", folder.path()};
  for (const char* name : kSubfolders) make.push_back(folder.path() / name);
  std::string script = ShellWords(make) + "\n";
  for (const auto& [name, contents] : blueprint.files) script += fmt::format("# Write {}\n", name);
  for (const std::string& name : programs.missing) script += fmt::format("# Install {}\n", name);
  script += LocalCluster(folder, blueprint.record).StartScript();
  for (const Value& object : order.crds)
    script += fmt::format("# Create {}\n", ObjectView(object).Describe());
  for (const Value& object : blueprint.record.registrations.items())
    script += fmt::format("# Create {}\n", ObjectView(object).Describe());
  if (options.nodes > 0)
    script +=
        fmt::format("kstage --name {} scale node --replicas {}\n", folder.name(), options.nodes);
  if (!order.kubeconfig.empty())
    script += fmt::format("# Add the context {} to {}\n", folder.context(), order.kubeconfig);
  return script;
}

}  // namespace kstage
