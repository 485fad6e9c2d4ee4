#include "local_cluster/scratch_plane.h"

#include <sys/stat.h>

#include "base/environment.h"
#include "base/file.h"
#include "base/log.h"
#include "base/random.h"
#include "local_cluster/control_plane.h"
#include "local_cluster/credentials.h"
#include "local_cluster/readiness.h"
#include "local_cluster/user_kubeconfig.h"
#include "value/yaml.h"

namespace kstage {

Result<std::unique_ptr<ScratchPlane>> ScratchPlane::Create(const std::string& user_kubeconfig) {
  const std::string temporary = EnvironmentVariable("TMPDIR");
  const std::filesystem::path folder =
      std::filesystem::absolute(temporary.empty() ? "/tmp" : temporary) /
      fmt::format("kstage-serve-{:012x}", Random::SeedFromSystem() >> 16);
  KSTAGE_ASSIGN(CertificateAuthority authority, CertificateAuthority::Create("kstage"));
  std::unique_ptr<ScratchPlane> plane(
      new ScratchPlane(folder, user_kubeconfig, std::move(authority)));
  KSTAGE_ASSIGN(plane->janitor_, Janitor::Hire([&] { plane->CleanUp(); }));
  if (mkdir(folder.c_str(), 0700) == 0) return plane;
  const std::string cause = SystemMessage();
  plane->janitor_->Dismiss();
  return Fail("cannot create {}: {}", folder.string(), cause);
}

// It runs in a copy of this process as it was in Create, so it learns the rest from the folder.
void ScratchPlane::CleanUp() const {
  const Value ours = ReadFile(kubeconfig()).and_then(ParseYaml).value_or(Value());
  if (!user_kubeconfig_.empty() && !ours.is_null()) {
    const std::string server(ours["clusters"].at(0)["cluster"]["server"].str());
    const Result<> removed = RemoveFromKubeconfig(user_kubeconfig_, context(), server);
    if (!removed) Log(LogLevel::kWarning, "{}", removed.error().message);
  }
  std::error_code error;
  std::filesystem::remove_all(folder_, error);
  if (error)
    Log(LogLevel::kWarning, "cannot remove {}: {}", folder_.string(), SystemMessage(error.value()));
}

Result<apiserver::Settings> ScratchPlane::IssueServerSettings() const {
  std::vector<std::string> hosts{"127.0.0.1", "localhost"};
  hosts.append_range(InClusterHosts());
  apiserver::Settings settings{.client_authorities = authority_.certificate()};
  KSTAGE_ASSIGN(settings.identity, authority_.IssueServer(hosts));
  KSTAGE_ASSIGN(settings.token_secret, NewPrivateKey());
  return settings;
}

Result<> ScratchPlane::WriteKubeconfig(const std::string& server) {
  server_ = server;
  KSTAGE_ASSIGN(admin_, authority_.IssueClient("kwok-admin", {"system:masters"}));
  return WriteFile(
      kubeconfig(),
      ToYaml(KubeconfigOf(context(), server, authority_.certificate(), context(), admin_)), 0600);
}

Result<> ScratchPlane::AddContext() const {
  if (user_kubeconfig_.empty()) return {};
  KSTAGE_ASSIGN(const Value ours, ReadFile(kubeconfig()).and_then(ParseYaml));
  KSTAGE_TRY(AddToKubeconfig(user_kubeconfig_, ours));
  Log(LogLevel::kInfo, "the current context of {} is {}", user_kubeconfig_, context());
  return {};
}

std::string ScratchPlane::LogOf(PlaneComponent component) const {
  return folder_ / fmt::format("{}.log", ProgramOf(component));
}

Result<> ScratchPlane::Launch(const std::map<PlaneComponent, std::string>& programs) {
  if (programs.empty()) return {};
  KSTAGE_ASSIGN(ports_.scheduler, ReservedPort::Reserve());
  KSTAGE_ASSIGN(Files files, PlaneCredentials(authority_, admin_, server_));
  AddIdentity(files, "ca", authority_.identity());
  mkdir((folder_ / "pki").c_str(), 0700);
  KSTAGE_TRY(WritePrivately(folder_, files));
  for (const auto& [component, program] : programs) {
    // In a session of its own, it outlasts a Ctrl-C for as long as the user's command does.
    ProcessOptions process{
        .command = CommandOf(component, ports_), .folder = folder_, .own_session = true};
    process.command[0] = program;
    if (component == PlaneComponent::kControllerManager)
      process.command.append_range(SigningFlags());
    KSTAGE_ASSIGN(auto started, StartPlaneProcess(std::move(process), LogOf(component)));
    processes_[component] = std::move(started);
  }
  return {};
}

Result<> ScratchPlane::CheckComponents() {
  for (const auto& [component, process] : processes_) {
    if (const std::optional<int> code = process->Wait(0s)) {
      return Fail("{} exited with code {}; its log says:\n{}", ProgramOf(component), *code,
                  TellingLines(LogOf(component)));
    }
  }
  return {};
}

Result<bool> ScratchPlane::SchedulerIsReady(EventLoop& loop) const {
  if (!processes_.contains(PlaneComponent::kScheduler)) return true;
  const ReadinessProbe probe = ProbeOf(PlaneComponent::kScheduler, ports_);
  KSTAGE_ASSIGN(const auto client, ProbeClient(loop, probe.server, admin_));
  // An older one lacks the path.
  return StatusOfGet(loop, *client, probe.target).value_or(500) < 500;
}

}  // namespace kstage
