#include "local_cluster/local_cluster.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <ranges>

#include "base/log.h"
#include "base/progress.h"
#include "cluster/client/batch.h"
#include "kube/object.h"
#include "local_cluster/component_flags.h"
#include "local_cluster/credentials.h"
#include "local_cluster/readiness.h"
#include "local_cluster/user_kubeconfig.h"
#include "net/janitor.h"
#include "served/object_file.h"
#include "snapshot/restoration.h"

namespace kstage {
namespace {

namespace fs = std::filesystem;

constexpr Duration kStartTimeout = 3min;

bool IsController(const Component& component) {
  return component.name != kGate && component.name != kEtcd && component.name != kApiServer;
}

// The kubelet gives up its Leases, etcd closes its files, and an embedded API server writes its
// last changes. The others have nothing to save.
Duration GraceOf(const Component& component, bool embedded) {
  if (embedded && component.name == kApiServer) return 2min;
  return component.name == kKubelet || component.name == kEtcd ? 15s : 0s;
}

// An embedded API server with nothing else in its process.
Component WithoutControllers(Component server) {
  UnsetFlag(server, "--enable");
  SetFlags(server, {fmt::format("--disable={},{},{}", kKubelet, kControllerManager, kScheduler)});
  return server;
}

// These two may lack the path, as the scheduler of Kubernetes 1.30 does, or close it to us. Any
// answer of theirs but a server's error shows that they serve.
bool PassesProbe(const Component& component, EventLoop& loop, HttpClient& client) {
  const bool lenient = component.name == kScheduler || (component.name == kControllerManager &&
                                                        component.probe_target == "/healthz");
  const std::optional<int> status = StatusOfGet(loop, client, component.probe_target);
  return status && *status < (lenient ? 500 : 300);
}

std::string Quoted(const std::string& word) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-_=/.,:+@").contains(c);
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  return "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

// A kubelet that was killed still holds them, and its successor would wait until they expire.
Result<> DropNodeLeases(Session& session) {
  KSTAGE_ASSIGN(const ResourcePtr resource, session.ResolveIfServed(kLease));
  if (!resource) return {};
  std::vector<Value> leases;
  KSTAGE_TRY(session.ForEach({resource, "kube-node-lease"}, 500, [&](const Value& lease) {
    if (!lease["spec"]["holderIdentity"].str().empty()) leases.push_back(lease);
  }));
  return DeleteAll(session, leases);
}

// The API server hands requests on to an aggregated API only once it has probed it.
Result<> AwaitAggregated(Session& session, const Value& registrations) {
  const Time deadline = session.Now() + kStartTimeout;
  for (const Value& object : registrations.items()) {
    if (object["kind"] != "APIService") continue;
    KSTAGE_ASSIGN(const ResourcePtr services, session.ResolveIfServed(KindRef::Of(object)));
    const Query query{.resource = services,
                      .field_selector = fmt::format("metadata.name={}", ObjectView(object).name())};
    Value available;
    while (services) {
      KSTAGE_TRY(session.ForEach(query, 1, [&](const Value& service) {
        available = ObjectView(service).condition("Available").value();
      }));
      if (ConditionView(available).is_true()) break;
      if (session.Now() > deadline) {
        return Fail("{} is not available: {}", ObjectView(object).Describe(),
                    ConditionView(available).message());
      }
      KSTAGE_TRY(session.Pause(40ms));
    }
  }
  return {};
}

}  // namespace

Result<LocalCluster> LocalCluster::Open(const ClusterFolder& folder) {
  KSTAGE_ASSIGN(ClusterRecord record, folder.Read());
  if (!record.finished) return Fail("the cluster \"{}\" is not fully created", folder.name());
  return LocalCluster(folder, std::move(record));
}

Result<std::unique_ptr<HttpClient>> LocalCluster::ClientFor(const Component& component,
                                                            EventLoop& loop) const {
  const bool etcd = component.name == kEtcd;
  const char* user = etcd ? "etcd-client" : component.name == kKubelet ? "kubelet-admin" : "admin";
  KSTAGE_ASSIGN(const TlsIdentity identity, ReadIdentity(folder_.path(), user));
  return ProbeClient(loop, component.probe_server, identity);
}

LocalCluster::Health LocalCluster::HealthOf(const Component& component, EventLoop& loop) const {
  if (!folder_.daemon(component.name).pid()) return Health::kStopped;
  if (component.probe_server.empty()) return Health::kReady;
  const auto client = ClientFor(component, loop);
  return client && PassesProbe(component, loop, **client) ? Health::kReady : Health::kNotReady;
}

Result<std::unique_ptr<Session>> LocalCluster::Connect(Operation& operation) const {
  if (!folder_.daemon(kApiServer).pid())
    return Fail("the cluster \"{}\" is stopped; \"kstage start cluster\" starts it",
                folder_.name());
  // Without the environment, which may name a proxy.
  KSTAGE_ASSIGN(ClientConfig config,
                LoadClientConfig({.kubeconfig = folder_.kubeconfig(),
                                  .environment = [](const std::string&) { return ""; }}));
  return operation.Connect(std::move(config));
}

Result<ProcessOptions> LocalCluster::ProcessOf(const Component& component) const {
  std::error_code error;
  ProcessOptions process{
      .command = {component.program},
      // Inside a pod, or behind a proxy, they must still talk only to each other.
      .environment = {{"KUBERNETES_SERVICE_HOST", std::nullopt}, {"NO_PROXY", "*"}},
      .folder = component.folder};
  if (!fs::is_directory(process.folder, error)) process.folder = folder_.path();
  if (component.program.empty()) {
    process.command[0] = fs::read_symlink("/proc/self/exe", error);
    if (error) return Fail("cannot find this program's own file: {}", SystemMessage(error.value()));
  }
  process.command.append_range(component.arguments);
  for (const auto& [name, value] : component.environment.members())
    process.environment[std::string(name)] = value.str();
  return process;
}

Result<> LocalCluster::Launch(const Component& component) const {
  const Daemon daemon = folder_.daemon(component.name);
  if (daemon.pid()) return {};
  KSTAGE_ASSIGN(const ProcessOptions process, ProcessOf(component));
  return daemon.Start(process, folder_.log(component.name));
}

Result<> LocalCluster::AwaitReady(const Component& component, Operation& operation) const {
  EventLoop& loop = operation.loop();
  std::unique_ptr<HttpClient> client;
  if (!component.probe_server.empty()) {
    KSTAGE_ASSIGN(client, ClientFor(component, loop));
  }
  const Time deadline = loop.Now() + kStartTimeout;
  Progress progress("waiting for " + component.name);
  while (true) {
    const bool ready = !client || PassesProbe(component, loop, *client);
    const bool runs = folder_.daemon(component.name).pid().has_value();
    if (ready && runs) return {};
    if (!runs || loop.Now() > deadline) {
      return Fail("{} {}; its log says:\n{}", component.name,
                  runs ? "is not getting ready" : "exited",
                  TellingLines(folder_.log(component.name)));
    }
    KSTAGE_TRY(operation.Pause(record_.embedded && component.name == kApiServer ? 5ms : 40ms));
    progress.Advance(0);
  }
}

Result<> LocalCluster::Start(Operation& operation, const Step& before,
                             const Step& meanwhile) const {
  for (Component component : record_.components) {
    if (IsController(component)) continue;
    // A new API server takes nodes while it still makes its roles, which kstage does not need.
    if (component.name == kApiServer && !record_.finished)
      component.probe_target = "/api/v1/namespaces/kube-node-lease";
    KSTAGE_TRY(Launch(component));
    KSTAGE_TRY(AwaitReady(component, operation));
  }
  KSTAGE_ASSIGN(const auto session, Connect(operation));
  if (before) KSTAGE_TRY(before(*session));
  if (folder_.daemon(kKubelet).crashed()) KSTAGE_TRY(DropNodeLeases(*session));
  // The API server would back off from a kubelet that does not answer yet.
  if (record_.finished && !folder_.daemon(kKubelet).pid()) KSTAGE_TRY(Unregister(*session));
  if (const Component* kubelet = record_.Find(kKubelet)) KSTAGE_TRY(Launch(*kubelet));
  if (meanwhile) KSTAGE_TRY(meanwhile(*session));
  if (const Component* server = record_.Find(kApiServer))
    KSTAGE_TRY(AwaitReady(*server, operation));
  auto controllers = record_.components | std::views::filter(IsController);
  for (const Component& component : controllers) KSTAGE_TRY(Launch(component));
  for (const Component& component : controllers) {
    KSTAGE_TRY(AwaitReady(component, operation));
    if (component.name == kKubelet) KSTAGE_TRY(ApplyAll(*session, record_.registrations.items()));
  }
  return AwaitAggregated(*session, record_.registrations);
}

Result<> LocalCluster::Unregister(Session& session) const {
  return DeleteAll(session, record_.registrations.items());
}

Result<> LocalCluster::Halt(const Component& component) const {
  const Daemon daemon = folder_.daemon(component.name);
  // The next start must learn of a crash.
  if (component.name == kKubelet && daemon.crashed()) return {};
  return daemon.Stop(GraceOf(component, record_.embedded));
}

Result<> LocalCluster::Stop() const {
  const bool must_save = record_.embedded && folder_.daemon(kApiServer).pid();
  for (const Component& component : record_.components | std::views::reverse)
    KSTAGE_TRY(Halt(component));
  return must_save ? CheckSaved() : Result<>();
}

Result<> LocalCluster::CheckSaved() const {
  KSTAGE_ASSIGN(const auto file, ObjectFile::Open(folder_.path() / kObjectFile));
  KSTAGE_ASSIGN(const ObjectFile::Mark mark, file->ReadMark());
  if (mark.final) return {};
  return Fail(
      "the cluster \"{}\" has stopped, but could not save its last changes; its log says:\n{}",
      folder_.name(), TellingLines(folder_.log(kApiServer)));
}

Result<> LocalCluster::StopControllers(Operation& operation) const {
  if (record_.embedded) {
    KSTAGE_TRY(Stop());
    const Component server = WithoutControllers(*record_.Find(kApiServer));
    KSTAGE_TRY(Launch(server));
    return AwaitReady(server, operation);
  }
  KSTAGE_ASSIGN(const auto session, Connect(operation));
  for (const Component& component : record_.components | std::views::reverse) {
    if (IsController(component)) KSTAGE_TRY(Halt(component));
  }
  return Unregister(*session);
}

Result<> LocalCluster::Resume(Operation& operation) const {
  const bool was_stopped = !folder_.daemon(kEtcd).pid() && !folder_.daemon(kApiServer).pid();
  Result<> started = Start(operation);
  if (!started && was_stopped) KSTAGE_TRY(Stop());
  return started;
}

// One that has been told to end may not have done so yet, and Start would take it for running.
Result<> LocalCluster::RestartControllers() const {
  Operation operation;
  KSTAGE_TRY(record_.embedded ? Stop() : StopControllers(operation));
  return Start(operation);
}

Result<> LocalCluster::Restore(std::span<const Value> objects) const {
  const auto restart = [&] {
    if (const Result<> started = RestartControllers(); !started)
      Log(LogLevel::kError, "{}", started.error().message);
  };
  KSTAGE_ASSIGN(const auto janitor, Janitor::Hire(restart));
  Operation operation;
  Result<> restored = StopControllers(operation).and_then([&]() -> Result<> {
    KSTAGE_ASSIGN(const auto session, Connect(operation));
    return kstage::Restore(*session, objects, record_.kubelet_port);
  });
  operation.Resume();
  if (record_.embedded) {
    if (const Result<> saved = Stop(); restored) restored = saved;
  }
  const Result<> started = Start(operation);
  janitor->Dismiss();
  if (!restored && !started) Log(LogLevel::kError, "{}", started.error().message);
  return restored ? started : restored;
}

std::string LocalCluster::StartScript() const {
  std::string script;
  for (const Component& component : record_.components) {
    const ProcessOptions process = ProcessOf(component).value_or(ProcessOptions());
    std::vector<std::string> words{"setsid", "env"};
    for (const auto& [name, value] : process.environment) {
      if (value) words.push_back(name + "=" + *value);
    }
    words.append_range(process.command);
    script += fmt::format("cd {}\n{} >>{} 2>&1 &\necho $! >{}\n", Quoted(process.folder),
                          ShellWords(words), Quoted(folder_.log(component.name)),
                          Quoted(folder_.daemon(component.name).pid_file()));
  }
  return script;
}

std::string LocalCluster::StopScript() const {
  std::string script;
  for (const Component& component : record_.components | std::views::reverse) {
    if (const auto pid = folder_.daemon(component.name).pid())
      script += fmt::format("kill {}  # {}\n", *pid, component.name);
  }
  return script;
}

Result<> RemoveCluster(const ClusterFolder& folder, const std::string& other_kubeconfig,
                       bool force) {
  const Result<ClusterRecord> record = folder.Read();
  std::error_code error;
  if (!record && !force && !fs::is_empty(folder.path(), error))
    return std::unexpected(record.error());
  for (const std::string_view name :
       {kScheduler, kControllerManager, kKubelet, kApiServer, kEtcd, kGate})
    KSTAGE_TRY(folder.daemon(name).Stop(0s));
  for (const std::string& file : {record ? record->kubeconfig : "", other_kubeconfig}) {
    if (!record || file.empty()) continue;
    const Result<> removed = RemoveFromKubeconfig(file, folder.context(), record->server);
    if (!removed && !force)
      return Fail("{}; --force deletes the cluster all the same", removed.error().message);
    if (!removed && record->finished) Log(LogLevel::kWarning, "{}", removed.error().message);
  }
  fs::remove_all(folder.path(), error);
  if (error)
    return Fail("cannot remove {}: {}", folder.path().string(), SystemMessage(error.value()));
  return {};
}

std::string ShellWords(std::span<const std::string> words) {
  return absl::StrJoin(words, " ",
                       [](std::string* out, const auto& word) { *out += Quoted(word); });
}

}  // namespace kstage
