#include "local_cluster/control_plane.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fcntl.h>

#include "base/file.h"
#include "net/event_loop.h"
#include "net/http_client.h"
#include "value/yaml.h"

namespace kstage {
namespace {

Result<UniqueFd> OpenPrivate(const std::string& path, int mode) {
  UniqueFd fd(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | mode, 0600));
  if (!fd) return Fail("cannot write {}: {}", path, SystemMessage());
  return fd;
}

Value KubeconfigOf(const std::string& server, const std::string& authority, const std::string& user,
                   const TlsIdentity& identity) {
  const auto only = [](std::string_view kind, const std::string& name, const Value& fields) {
    return Value::Array({Value::Object({{"name", name}, {kind, fields}})});
  };
  const Value cluster = Value::Object(
      {{"server", server}, {"certificate-authority-data", absl::Base64Escape(authority)}});
  const Value credentials =
      Value::Object({{"client-certificate-data", absl::Base64Escape(identity.certificate)},
                     {"client-key-data", absl::Base64Escape(identity.key)}});
  const Value context = Value::Object({{"cluster", "kstage"}, {"user", user}});
  return Value::Object({{"apiVersion", "v1"},
                        {"kind", "Config"},
                        {"clusters", only("cluster", "kstage", cluster)},
                        {"users", only("user", user, credentials)},
                        {"contexts", only("context", "kstage", context)},
                        {"current-context", "kstage"}});
}

// The lines that most likely say why a program stopped: an error, or else the last few.
std::string TellingLines(const std::string& log) {
  constexpr size_t kMostBytes = 1500;
  const std::string text = ReadFile(log).value_or("");
  const std::string_view all = absl::StripAsciiWhitespace(text);
  if (const size_t error = text.rfind("Error: "); error != std::string::npos) {
    return text.substr(error, text.find('\n', error) - error);
  }
  if (all.size() <= kMostBytes) return std::string(all);
  return std::string(all.substr(all.find('\n', all.size() - kMostBytes) + 1));
}

bool Answers(EventLoop& loop, HttpClient& client, const std::string& target) {
  std::optional<bool> ok;
  client.Send({.target = target},
              [&](const Result<HttpResponse>& response) { ok = response && response->ok(); });
  loop.RunUntil([&] { return ok.has_value(); }, Time::max());
  return *ok;
}

}  // namespace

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
  KSTAGE_ASSIGN(const TlsIdentity serving, authority_.IssueServer({"127.0.0.1", "localhost"}));
  KSTAGE_ASSIGN(const std::string signing_key, NewPrivateKey());
  KSTAGE_TRY(WriteFile("pki/ca.crt", authority_.certificate()));
  KSTAGE_TRY(WriteFile("pki/admin.crt", admin_.certificate));
  KSTAGE_TRY(WriteFile("pki/admin.key", admin_.key));
  KSTAGE_TRY(WriteFile("pki/server.crt", serving.certificate));
  KSTAGE_TRY(WriteFile("pki/server.key", serving.key));
  KSTAGE_TRY(WriteFile("pki/service-accounts.key", signing_key));
  KSTAGE_TRY(WriteKubeconfig("kubeconfig", "admin", admin_));

  // Its controllers share one identity, for which the built-in role is too narrow.
  KSTAGE_ASSIGN(const TlsIdentity controllers,
                authority_.IssueClient("system:kube-controller-manager", {"system:masters"}));
  KSTAGE_TRY(WriteKubeconfig("kube-controller-manager.kubeconfig", "controllers", controllers));
  KSTAGE_ASSIGN(const TlsIdentity scheduler, authority_.IssueClient("system:kube-scheduler"));
  return WriteKubeconfig("kube-scheduler.kubeconfig", "scheduler", scheduler);
}

Result<> ControlPlane::WriteFile(const std::string& name, std::string_view contents) const {
  const std::string path = folder() / name;
  KSTAGE_ASSIGN(const UniqueFd fd, OpenPrivate(path, O_TRUNC));
  while (!contents.empty()) {
    const ssize_t size = write(fd.get(), contents.data(), contents.size());
    if (size < 0) return Fail("cannot write {}: {}", path, SystemMessage());
    contents.remove_prefix(size);
  }
  return {};
}

Result<> ControlPlane::WriteKubeconfig(const std::string& name, const std::string& user,
                                       const TlsIdentity& identity) const {
  return WriteFile(name, ToYaml(KubeconfigOf(server(), authority_.certificate(), user, identity)));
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
  KSTAGE_ASSIGN(const UniqueFd log, OpenPrivate(LogOf(component), O_APPEND));
  ProcessOptions process{.command = CommandOf(component, ports_),
                         .folder = folder(),
                         .output = log.get(),
                         .errors = log.get()};
  process.command.append_range(options_.extra_flags[component]);
  // Inside a pod, or behind a proxy, the components must still talk only to each other.
  process.environment = {{"KUBERNETES_SERVICE_HOST", std::nullopt}, {"NO_PROXY", "*"}};
  KSTAGE_ASSIGN(auto started, ChildProcess::Start(process));
  processes_[component] = std::move(started);
  return {};
}

Result<> ControlPlane::AwaitReady(PlaneComponent component) {
  const ReadinessProbe probe = ProbeOf(component, ports_);
  Route route;
  KSTAGE_ASSIGN(route.server, Url::Parse(probe.server));
  KSTAGE_ASSIGN(route.tls, TlsContext::ForClient({authority_.certificate()}, admin_));
  EventLoop loop;
  HttpClient client(loop, std::move(route), {.connect_timeout = 2s, .request_timeout = 5s});
  const Time deadline = SaturatingAdd(loop.Now(), options_.start_timeout);
  const std::string log = LogOf(component);
  while (!Answers(loop, client, probe.target)) {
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
