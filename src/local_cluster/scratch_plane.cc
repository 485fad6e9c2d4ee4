#include "local_cluster/scratch_plane.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "local_cluster/control_plane.h"
#include "local_cluster/credentials.h"
#include "local_cluster/readiness.h"
#include "local_cluster/user_kubeconfig.h"
#include "value/yaml.h"

namespace kstage {

Result<std::unique_ptr<ScratchPlane>> ScratchPlane::Create(const std::string& user_kubeconfig) {
  const auto remove_context = [&](const std::filesystem::path& folder) {
    const Value ours = ReadFile(folder / "kubeconfig").and_then(ParseYaml).value_or(Value());
    if (user_kubeconfig.empty() || ours.is_null()) return;
    const std::string server(ours["clusters"].at(0)["cluster"]["server"].str());
    const Result<> removed = RemoveFromKubeconfig(user_kubeconfig, folder.filename(), server);
    if (!removed) Log(LogLevel::kWarning, "{}", removed.error().message);
  };
  KSTAGE_ASSIGN(CertificateAuthority authority, CertificateAuthority::Create("kstage"));
  KSTAGE_ASSIGN(PrivateFolder folder, PrivateFolder::Create("kstage-serve", remove_context));
  return std::unique_ptr<ScratchPlane>(
      new ScratchPlane(std::move(folder), user_kubeconfig, std::move(authority)));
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
  return folder_.path() / fmt::format("{}.log", ProgramOf(component));
}

Result<> ScratchPlane::Launch(const std::map<PlaneComponent, std::string>& programs) {
  if (programs.empty()) return {};
  KSTAGE_ASSIGN(ports_.scheduler, ReservedPort::Reserve());
  KSTAGE_ASSIGN(Files files, PlaneCredentials(authority_, admin_, server_));
  AddIdentity(files, "ca", authority_.identity());
  mkdir((folder_.path() / "pki").c_str(), 0700);
  KSTAGE_TRY(WritePrivately(folder_.path(), files));
  for (const auto& [component, program] : programs) {
    // In a session of its own, it outlasts a Ctrl-C for as long as the user's command does.
    ProcessOptions process{
        .command = CommandOf(component, ports_), .folder = folder_.path(), .own_session = true};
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
