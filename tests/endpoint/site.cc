#include "endpoint/site.h"

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "cli/kstage.h"
#include "net/http_client.h"
#include "net/tcp.h"

namespace kstage::testing {

std::string Rule(std::string_view kind, std::string_view name, std::string_view spec) {
  const size_t slash = name.find('/');
  Value metadata = Value::Object({{"name", name.substr(slash + 1)}});
  if (slash != std::string_view::npos) metadata = metadata.With("namespace", name.substr(0, slash));
  return "---\n" + ToYaml(Value::Object({{"apiVersion", "kwok.x-k8s.io/v1alpha1"},
                                         {"kind", kind},
                                         {"metadata", metadata},
                                         {"spec", Yaml(spec)}}));
}

Site& site() {
  static Site shared;
  return shared;
}

Site::Site()
    : port_(Must(ReservedPort::Reserve())), identity_(Must(authority().IssueClient("tester"))) {
  const std::string metric =
      Rule("Metric", "node",
           "{path: /metrics/file, metrics: [{name: answer, kind: gauge, value: '42'}]}");
  Words flags{"--pack=fast",
              "--manage-nodes-with-label-selector=site",
              "--node-lease-duration-seconds=8",
              "--trust-cluster-rules",
              "--enable-crds=Logs,ClusterLogs,Exec,ClusterExec,Attach,ClusterAttach",
              "--enable-crds=PortForward,ClusterPortForward,Metric,ClusterResourceUsage",
              "--config=" + folder_.Write("rules.yaml", RulesFor("files") + metric),
              "--client-ca-file=" + folder_.Write("ca.crt", authority().certificate())};
  flags.insert(flags.begin(), "manifests");
  world_.real().Kubectl({"create", "-f", "-"}, Kstage(flags).out);
  world_.real().Kubectl({"wait", "--for=condition=Established", "crd", "--all"});
  Populate();

  const TlsIdentity server = Must(authority().IssueServer({"127.0.0.1"}));
  flags[0] = "run";
  flags.append_range(Words{"--kubeconfig=" + AccountKubeconfig(), "--node-ip=127.0.0.1",
                           fmt::format("--node-port={}", port()),
                           "--server-address=" + port_.address(),
                           "--tls-cert-file=" + folder_.Write("server.crt", server.certificate),
                           "--tls-private-key-file=" + folder_.Write("server.key", server.key)});
  kstage_ = std::make_unique<Subprocess>(KstageCommand(flags));
  if (!kstage_->WaitForOutput("Stages on")) throw std::runtime_error(kstage_->err());

  const auto ready = [&] {
    return std::ranges::all_of(
               world_.List(kPod),
               [](const Value& pod) { return pod["status"]["phase"] == "Running"; }) &&
           world_.Get(kNode, "node")["status"].has("addresses") && Get("/metrics/file").ok();
  };
  if (!Eventually(ready)) throw std::runtime_error(kstage_->err());
}

void Site::Populate() {
  world_.Apply(Node("node", kManaged));
  for (const std::string ns : {"files", "live"}) {
    const Value metadata = Value::Object({{"name", "default"}, {"namespace", ns}});
    world_.Apply(Yaml("{apiVersion: v1, kind: Namespace}").WithPath({"metadata", "name"}, ns));
    world_.Apply(Yaml("{apiVersion: v1, kind: ServiceAccount}").With("metadata", metadata));
    for (const char* name : {"own", "any"}) {
      world_.Apply(Pod(name, "node").WithPath({"metadata", "namespace"}, ns));
    }
  }
  for (const YamlDocument& rule : Must(ParseYamlStream(RulesFor("live")))) world_.Apply(rule.value);
}

std::string Site::RulesFor(const std::string& ns) const {
  std::string rules;
  for (const bool own : {true, false}) {
    const std::string who = ns + (own ? "-own" : "-any");
    const auto add = [&](std::string_view kind, std::string_view list, const std::string& item) {
      const std::string selector =
          own ? "" : fmt::format("selector: {{matchNamespaces: [{}]}}", ns);
      rules += Rule(fmt::format("{}{}", own ? "" : "Cluster", kind), own ? ns + "/own" : ns,
                    fmt::format("{}\n{}: [{{{}}}]", selector, list, item));
    };
    const std::string log =
        folder_.Write(who + ".log", "2025-01-01T00:00:00Z stdout F " + who + "\n");
    add("Logs", "logs", "logsFile: " + log);
    add("Attach", "attaches", "logsFile: " + log);
    add("Exec", "execs", "local: {envs: [{name: WHO, value: " + who + "}]}");
    add("PortForward", "forwards", "ports: [80], command: [sh, -c, 'echo " + who + "; cat']");
  }
  return rules;
}

std::string Site::AccountKubeconfig() {
  const Value admin = Yaml(Contents(world_.real().kubeconfig()));
  const std::string token =
      world_.real().Kubectl({"-n", "kube-system", "create", "token", "kstage"});
  const Value user = admin["users"].at(0).With(
      "user", Value::Object({{"tokenFile", folder_.Write("token", token)}}));
  return folder_.Write("kubeconfig", ToYaml(admin.With("users", Value::Array({user}))));
}

void Site::AddPod(const std::string& name, std::string_view more, const std::string& node) {
  world_.Apply(Pod(name, node, more));
  if (!world_.ReachesPhase(kPod, name, "Running")) throw std::runtime_error(kstage_->err());
}

void Site::AddRule(const std::string& rule, const std::string& target) {
  world_.Apply(Yaml(rule));
  if (!Eventually([&] { return !Get(target).body.contains("kstage has no"); })) {
    throw std::runtime_error(kstage_->err());
  }
}

Words Site::KubectlCommand(Words arguments) {
  arguments.insert(arguments.begin(), {"kubectl", "--kubeconfig=" + world_.real().kubeconfig(),
                                       "--cache-dir=" + (folder_.path() / "kubectl").string()});
  return arguments;
}

Finished Site::Kubectl(Words arguments, const SubprocessOptions& options) {
  return Subprocess::Run(KubectlCommand(std::move(arguments)), options);
}

HttpResponse Site::Call(const std::string& target, const TlsIdentity& caller, std::string method) {
  HttpClient client(loop(),
                    {.server = Must(Url::Parse("https://" + port_.address())),
                     .tls = Must(TlsContext::ForClient({authority().certificate()}, caller))});
  return Must(Await<Result<HttpResponse>>(loop(), [&](const auto& reply) {
    client.Send({.method = std::move(method), .target = target}, reply);
  }));
}

std::map<std::string, std::string> Speaking(const std::string& transport) {
  const char* on = transport == "websocket" ? "true" : "false";
  return {{"KUBECTL_REMOTE_COMMAND_WEBSOCKETS", on}, {"KUBECTL_PORT_FORWARD_WEBSOCKETS", on}};
}

Conversation::Conversation(Words arguments, bool terminal, const std::string& transport) {
  ProcessOptions options{.command = site().KubectlCommand(std::move(arguments)),
                         .environment = {{"HOME", site().folder().path()}}};
  for (const auto& [name, value] : Speaking(transport)) options.environment[name] = value;
  process_ = Must(PipedProcess::Start(site().loop(), {options, terminal}, [] {}));
}

bool Conversation::Hears(std::string_view text) { return Brings(process_->stream(), text); }

std::optional<int> Conversation::AwaitExit() {
  site().world().real().Eventually([&] { return process_->exit_code().has_value(); });
  return process_->exit_code();
}

std::unique_ptr<ByteStream> Dial(uint16_t port) {
  EventLoop& loop = site().loop();
  std::optional<TcpConnector> connector;
  return Must(Await<Result<std::unique_ptr<ByteStream>>>(loop, [&](const auto& reply) {
    connector.emplace(loop, HostPort{"127.0.0.1", port}, reply);
  }));
}

bool Brings(ByteStream& stream, std::string_view text) {
  site().world().real().Eventually([&] { return stream.end() || stream.input().contains(text); });
  return stream.input().contains(text);
}

// One that has ended may wait long for the system to reap it, if its parent has ended too.
bool Runs(pid_t pid) {
  std::string status;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), status);
  return !status.empty() && !status.contains(") Z ");
}

Forwarding::Forwarding(const std::string& ns, const std::string& pod, int port,
                       const std::string& transport)
    : kubectl_(site().KubectlCommand({"port-forward", "--address=127.0.0.1", "-n", ns, pod,
                                      fmt::format(":{}", port)}),
               {.environment = Speaking(transport)}) {
  if (!kubectl_.WaitForOutput(" -> ")) throw std::runtime_error(kubectl_.err());
  const std::string said = kubectl_.out();
  port_ = std::stoi(said.substr(said.find(':') + 1));
}

}  // namespace kstage::testing
