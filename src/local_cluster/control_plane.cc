#include "local_cluster/control_plane.h"

#include <fcntl.h>

#include "local_cluster/credentials.h"
#include "local_cluster/readiness.h"
#include "net/event_loop.h"
#include "net/http_client.h"
#include "value/yaml.h"

namespace kstage {

Result<std::unique_ptr<ChildProcess>> StartPlaneProcess(ProcessOptions process,
                                                        const std::string& log) {
  const UniqueFd output(open(log.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_APPEND, 0600));
  if (!output) return Fail("cannot write {}: {}", log, SystemMessage());
  process.output = process.errors = output.get();
  // Inside a pod, or behind a proxy, the components must still talk only to each other.
  process.environment = {{"KUBERNETES_SERVICE_HOST", std::nullopt}, {"NO_PROXY", "*"}};
  return ChildProcess::Start(process);
}

ControlPlane::ControlPlane(ControlPlaneOptions options, CertificateAuthority authority)
    : options_(std::move(options)), authority_(std::move(authority)) {}

Result<std::unique_ptr<ControlPlane>> ControlPlane::Start(ControlPlaneOptions options) {
  if (options.folder.empty()) return Fail("a control plane needs a folder");
  options.folder = std::filesystem::absolute(options.folder);
  KSTAGE_ASSIGN(CertificateAuthority authority, CertificateAuthority::Create("kstage"));
  std::unique_ptr<ControlPlane> plane(new ControlPlane(std::move(options), std::move(authority)));
  KSTAGE_TRY(plane->Prepare());
  KSTAGE_TRY(plane->Restart(PlaneComponent::kEtcd));
  KSTAGE_TRY(plane->Restart(PlaneComponent::kApiServer));
  std::vector<PlaneComponent> clients;
  if (plane->options_.controller_manager) clients.push_back(PlaneComponent::kControllerManager);
  if (plane->options_.scheduler) clients.push_back(PlaneComponent::kScheduler);
  for (const PlaneComponent component : clients) KSTAGE_TRY(plane->Launch(component));
  for (const PlaneComponent component : clients) KSTAGE_TRY(plane->AwaitReady(component));
  return plane;
}

Result<> ControlPlane::Prepare() {
  std::error_code error;
  std::filesystem::create_directories(folder() / "pki", error);
  if (error) return Fail("cannot create {}: {}", folder().string(), SystemMessage(error.value()));
  for (ReservedPort* port :
       {&ports_.etcd_client, &ports_.etcd_peer, &ports_.api_server, &ports_.scheduler}) {
    KSTAGE_ASSIGN(*port, ReservedPort::Reserve());
  }
  KSTAGE_ASSIGN(admin_, authority_.IssueClient("admin", {"system:masters"}));
  KSTAGE_ASSIGN(const Files files, PlaneCredentials(authority_, admin_, server()));
  KSTAGE_TRY(WritePrivately(folder(), files));
  return WriteKubeconfig("kubeconfig", "admin", admin_);
}

Result<> ControlPlane::WriteKubeconfig(const std::string& name, const std::string& user,
                                       const TlsIdentity& identity) const {
  const Value kubeconfig =
      KubeconfigOf("kstage", server(), authority_.certificate(), user, identity);
  return WritePrivately(folder(), {{name, ToYaml(kubeconfig)}});
}

Result<std::string> ControlPlane::AddUser(const std::string& name,
                                          const std::vector<std::string>& groups) const {
  std::string escaped;
  AppendPercentEncoded(name, escaped);
  const std::string file = "user-" + escaped + ".kubeconfig";
  KSTAGE_ASSIGN(const TlsIdentity identity, authority_.IssueClient(name, groups));
  KSTAGE_TRY(WriteKubeconfig(file, name, identity));
  return folder() / file;
}

std::optional<pid_t> ControlPlane::pid(PlaneComponent component) const {
  const auto found = processes_.find(component);
  if (found == processes_.end()) return std::nullopt;
  return found->second->pid();
}

Result<> ControlPlane::Restart(PlaneComponent component) {
  Kill(component);
  KSTAGE_TRY(Launch(component));
  return AwaitReady(component);
}

std::string ControlPlane::LogOf(PlaneComponent component) const {
  return folder() / fmt::format("{}.log", ProgramOf(component));
}

Result<> ControlPlane::Launch(PlaneComponent component) {
  ProcessOptions process{.command = CommandOf(component, ports_), .folder = folder()};
  process.command.append_range(options_.extra_flags[component]);
  KSTAGE_ASSIGN(auto started, StartPlaneProcess(std::move(process), LogOf(component)));
  processes_[component] = std::move(started);
  return {};
}

Result<> ControlPlane::AwaitReady(PlaneComponent component) {
  const ReadinessProbe probe = ProbeOf(component, ports_);
  EventLoop loop;
  KSTAGE_ASSIGN(const auto client, ProbeClient(loop, probe.server, admin_));
  const Time deadline = SaturatingAdd(loop.Now(), options_.start_timeout);
  const std::string log = LogOf(component);
  while (StatusOfGet(loop, *client, probe.target) != 200) {
    if (const std::optional<int> code = processes_.at(component)->Wait(50ms)) {
      return Fail("{} exited with code {}; from {}:\n{}", ProgramOf(component), *code, log,
                  TellingLines(log));
    }
    if (loop.Now() > deadline) {
      return Fail("{} was not ready within {}; from {}:\n{}", ProgramOf(component),
                  FormatDuration(options_.start_timeout), log, TellingLines(log));
    }
  }
  return {};
}

}  // namespace kstage
