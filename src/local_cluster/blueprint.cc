#include "local_cluster/blueprint.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <cmath>

#include "base/file.h"
#include "engine/crds.h"
#include "engine/deployment.h"
#include "kube/quantity.h"
#include "local_cluster/cluster_ports.h"
#include "local_cluster/component_flags.h"
#include "local_cluster/components.h"
#include "net/loopback_gate.h"
#include "served/registration.h"
#include "served/served_cluster.h"

namespace kstage {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAggregator = "kstage-aggregator";

// With metrics-server, a container of kwokctl's clusters uses a little unless its pod says
// otherwise.
constexpr std::string_view kDefaultUsage = R"yaml(
  apiVersion: kwok.x-k8s.io/v1alpha1
  kind: ClusterResourceUsage
  metadata: {name: kstage-default-usage}
  spec:
    usages:
    - usage:
        cpu:
          expression: Quantity(pod.metadata.?annotations[?"kwok.x-k8s.io/usage-cpu"].orValue("1m"))
        memory:
          expression: Quantity(pod.metadata.?annotations[?"kwok.x-k8s.io/usage-memory"].orValue("1Mi"))
)yaml";

// Endpoints may not hold a loopback address, but a Service may be another name for localhost.
constexpr const char* kMetricsRegistration = R"(
  - apiVersion: v1
    kind: Service
    metadata: {{name: kstage-metrics, namespace: kube-system}}
    spec: {{type: ExternalName, externalName: localhost}}
  - apiVersion: apiregistration.k8s.io/v1
    kind: APIService
    metadata: {{name: v1beta1.metrics.k8s.io}}
    spec:
      group: metrics.k8s.io
      version: v1beta1
      groupPriorityMinimum: 100
      versionPriority: 100
      service: {{name: kstage-metrics, namespace: kube-system, port: {}}}
      caBundle: {}
)";

class Draftsman {
 public:
  Draftsman(const ClusterFolder& folder, const ClusterOrder& order, const ClusterPrograms& programs)
      : folder_(folder), order_(order), options_(order.options), programs_(programs) {}

  Result<Blueprint> Draw() && {
    KSTAGE_ASSIGN(ports_, ClusterPorts::Reserve(options_));
    for (const ReservedPort* port : ports_.all()) record().ports.push_back(port->number());
    record().server = ports_.plane.api_server.https_url();
    record().embedded = options_.embedded();
    record().kubeconfig = order_.kubeconfig;
    if (options_.values.has("cacheDir")) record().cache = fs::absolute(options_.text("cacheDir"));
    record().kubectl = Program("kubectl");
    record().etcdctl = Program("etcdctl");
    KSTAGE_TRY(IssueCredentials());
    KSTAGE_TRY(options_.embedded() ? Add(EmbeddedServer()) : AddRealServer());
    KSTAGE_TRY(Add(ControllerManager()));
    KSTAGE_TRY(Add(Scheduler()));
    for (const Value& document : order_.documents)
      files()["config.yaml"] += "---\n" + ToYaml(document);
    for (ReservedPort* port : ports_.all()) result_.held_ports.push_back(std::move(*port));
    return std::move(result_);
  }

 private:
  ClusterRecord& record() { return result_.record; }
  Files& files() { return result_.files; }

  // With all that it needs beside it.
  Result<> AddRealServer() {
    record().kubelet_port = ports_.kubelet.number();
    record().components.push_back({.name = std::string(kGate), .arguments = {std::string(kGate)}});
    KSTAGE_TRY(Add(Etcd()));
    KSTAGE_TRY(Add(ApiServer()));
    KSTAGE_TRY(Add(Kubelet()));
    if (record().Find(kKubelet) != nullptr) Register();
    return {};
  }

  // etcd and the kubelet each have an authority of their own, whose key is not kept. So no user of
  // the API server can go round its RBAC.
  Result<> IssueCredentials() {
    KSTAGE_ASSIGN(const auto authority, CertificateAuthority::Create("kstage"));
    KSTAGE_ASSIGN(const TlsIdentity admin, authority.IssueClient("kwok-admin", {"system:masters"}));
    std::vector<std::string> hosts = InClusterHosts();
    for (const Value& host : options_["kubeApiserverCertSANs"].items())
      hosts.emplace_back(host.str());
    KSTAGE_ASSIGN(files(), PlaneCredentials(authority, admin, record().server, hosts));
    AddIdentity(files(), "ca", authority.identity());
    const auto kubeconfig = [&](const TlsIdentity& identity) {
      return ToYaml(KubeconfigOf(folder_.context(), record().server, authority.certificate(),
                                 folder_.context(), identity));
    };
    files()["kubeconfig.yaml"] = options_["embedCerts"].boolean()
                                     ? kubeconfig(admin)
                                     : ToYaml(KubeconfigByPaths(folder_.context(), record().server,
                                                                folder_.path(), "admin"));
    if (options_.embedded()) return {};
    KSTAGE_ASSIGN(const TlsIdentity stages, authority.IssueClient("kstage", {"system:masters"}));
    files()["kwok-controller.kubeconfig"] = kubeconfig(stages);
    KSTAGE_ASSIGN(
        const TlsIdentity kubelet,
        authority.IssueServer({"localhost", "127.0.0.1", "kstage-metrics.kube-system.svc"}));
    AddIdentity(files(), "kubelet", kubelet);

    KSTAGE_ASSIGN(const auto etcd_authority, IssueClients("etcd-ca", {"etcd-client"}));
    KSTAGE_ASSIGN(const TlsIdentity etcd, etcd_authority.IssueServer({"127.0.0.1", "localhost"}));
    AddIdentity(files(), "etcd", etcd);
    KSTAGE_TRY(IssueClients("kubelet-ca", {"kubelet-client", kAggregator, "kubelet-admin"}));
    return {};
  }

  Result<CertificateAuthority> IssueClients(const std::string& name,
                                            const std::vector<std::string>& clients) {
    KSTAGE_ASSIGN(CertificateAuthority authority, CertificateAuthority::Create("kstage-" + name));
    files()["pki/" + name + ".crt"] = authority.certificate();
    for (const std::string& client : clients) {
      KSTAGE_ASSIGN(const TlsIdentity identity, authority.IssueClient(client));
      AddIdentity(files(), client, identity);
    }
    return authority;
  }

  std::string Program(const std::string& name) const {
    const auto found = programs_.paths.find(name);
    return found != programs_.paths.end() ? found->second : "";
  }

  Result<> Add(Result<Component> component) {
    KSTAGE_TRY(component);
    if (!options_.components.contains(component->name)) return {};
    component->program = Program(component->name);
    ApplyPatches(options_, *component);
    record().components.push_back(*std::move(component));
    return {};
  }

  // As in a throwaway plane.
  Component Plain(PlaneComponent which) const {
    const std::vector<std::string> command = CommandOf(which, ports_.plane, programs_.releases);
    const ReadinessProbe probe = ProbeOf(which, ports_.plane);
    Component component{.name = command[0],
                        .arguments = {command.begin() + 1, command.end()},
                        .probe_server = probe.server,
                        .probe_target = probe.target};
    if (which != PlaneComponent::kEtcd && options_.values.has("kubeFeatureGates"))
      component.arguments.push_back("--feature-gates=" + options_.text("kubeFeatureGates"));
    return component;
  }

  Component Etcd() const {
    Component etcd = Plain(PlaneComponent::kEtcd);
    const std::string client = ports_.plane.etcd_client.https_url();
    const std::string peer = ports_.plane.etcd_peer.https_url();
    const int64_t quota = Quantity::FromValue(options_["etcdQuotaBackendSize"]).value().ToInt();
    UnsetFlag(etcd, "--unsafe-no-fsync");
    SetFlags(etcd, {"--listen-client-urls=" + client, "--advertise-client-urls=" + client,
                    "--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
                    "--initial-cluster=kstage=" + peer, "--enable-grpc-gateway=false",
                    fmt::format("--quota-backend-bytes={}", quota)});
    for (const std::string side : {"--", "--peer-"}) {
      SetFlags(etcd, {side + "cert-file=pki/etcd.crt", side + "key-file=pki/etcd.key",
                      side + "trusted-ca-file=pki/etcd-ca.crt", side + "client-cert-auth"});
    }
    etcd.probe_server = ports_.etcd;
    return etcd;
  }

  Result<Component> ApiServer() {
    Component server = Plain(PlaneComponent::kApiServer);
    files()["egress.yaml"] = GateConfiguration();
    SetFlags(server, {"--etcd-servers=" + ports_.etcd, "--etcd-cafile=pki/etcd-ca.crt",
                      "--etcd-certfile=pki/etcd-client.crt", "--etcd-keyfile=pki/etcd-client.key",
                      "--etcd-prefix=" + options_.text("etcdPrefix"),
                      "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
                      "--egress-selector-config-file=egress.yaml",
                      "--kubelet-preferred-address-types=Hostname",
                      "--kubelet-certificate-authority=pki/ca.crt",
                      "--kubelet-client-certificate=pki/kubelet-client.crt",
                      "--kubelet-client-key=pki/kubelet-client.key",
                      fmt::format("--proxy-client-cert-file=pki/{}.crt", kAggregator),
                      fmt::format("--proxy-client-key-file=pki/{}.key", kAggregator),
                      "--requestheader-client-ca-file=pki/kubelet-ca.crt",
                      fmt::format("--requestheader-allowed-names={}", kAggregator),
                      "--requestheader-username-headers=X-Remote-User",
                      "--requestheader-group-headers=X-Remote-Group",
                      "--requestheader-extra-headers-prefix=X-Remote-Extra-"});
    if (!options_["kubeAuthorization"].boolean())
      SetFlags(server, {"--authorization-mode=AlwaysAllow", "--anonymous-auth=false"});
    if (!options_["kubeAdmission"].boolean()) SetFlags(server, {"--admission-control="});
    if (options_.values.has("kubeRuntimeConfig"))
      SetFlags(server, {"--runtime-config=" + options_.text("kubeRuntimeConfig")});
    if (options_.values.has("kubeAuditPolicy")) {
      KSTAGE_ASSIGN(files()["audit-policy.yaml"], ReadFile(options_.text("kubeAuditPolicy")));
      SetFlags(server,
               {"--audit-policy-file=audit-policy.yaml", "--audit-log-path=logs/audit.log"});
    }
    return server;
  }

  // An option's value, times the heartbeat factor.
  int64_t Stretched(std::string_view key) const {
    return std::llround(std::ceil(std::min(
        options_[key].number() * options_["heartbeatFactor"].number(), double{INT32_MAX})));
  }

  static void ServeHealth(Component& component, const ReservedPort& port) {
    SetFlags(component,
             {"--bind-address=127.0.0.1", fmt::format("--secure-port={}", port.number()),
              "--tls-cert-file=pki/server.crt", "--tls-private-key-file=pki/server.key"});
  }

  // Lets callers that the API server knows read a component's metrics.
  static void ServeMetrics(Component& component, const ReservedPort& port) {
    ServeHealth(component, port);
    SetFlags(component, {"--authentication-kubeconfig=" + component.name + ".kubeconfig",
                         "--authorization-kubeconfig=" + component.name + ".kubeconfig"});
  }

  // By its option, or by a patch.
  bool HasOwnPort(std::string_view component, std::string_view key) const {
    return options_[key].integer() != 0 ||
           PatchedValue(options_, component, "--secure-port").value_or("0") != "0";
  }

  Component ControllerManager() const {
    // Without Leases, only the base packs' heartbeat, every ten minutes, shows that a node lives.
    constexpr int64_t kGraceWithoutLeases = 15min / 1ms;
    Component manager = Plain(PlaneComponent::kControllerManager);
    int64_t grace = Stretched("kubeControllerManagerNodeMonitorGracePeriodMilliseconds");
    if (options_["nodeLeaseDurationSeconds"] == 0) grace = std::max(grace, kGraceWithoutLeases);
    SetFlags(manager, {fmt::format("--node-monitor-period={}ms",
                                   Stretched("kubeControllerManagerNodeMonitorPeriodMilliseconds")),
                       fmt::format("--node-monitor-grace-period={}ms", grace)});
    manager.arguments.append_range(SigningFlags());
    if (HasOwnPort(kControllerManager, "kubeControllerManagerPort"))
      ServeMetrics(manager, ports_.controller_manager);
    if (!MakesAccounts(options_)) {
      ServeHealth(manager, ports_.controller_manager);
      manager.probe_server = ServerOf(options_, kControllerManager, ports_.controller_manager);
      manager.probe_target = "/healthz";
    }
    return manager;
  }

  Result<Component> Scheduler() {
    Component scheduler = Plain(PlaneComponent::kScheduler);
    scheduler.probe_server = ServerOf(options_, kScheduler, ports_.plane.scheduler);
    if (HasOwnPort(kScheduler, "kubeSchedulerPort"))
      ServeMetrics(scheduler, ports_.plane.scheduler);
    if (!options_.values.has("kubeSchedulerConfig")) return scheduler;
    const std::string file = options_.text("kubeSchedulerConfig");
    KSTAGE_ASSIGN(const std::string text, ReadFile(file));
    const Value config = ParseYaml(text).value_or(Value());
    if (config["kind"] != "KubeSchedulerConfiguration")
      return Fail("{} is not a KubeSchedulerConfiguration", file);
    // With a file, the scheduler ignores the flags of its connection.
    Value connection = Value::Object({{"qps", 5000}, {"burst", 10000}});
    for (const auto& [key, value] : config["clientConnection"].members())
      connection = connection.With(key, value);
    files()["scheduler.yaml"] = ToYaml(config.With(
        "clientConnection", connection.With("kubeconfig", "kube-scheduler.kubeconfig")));
    SetFlags(scheduler, {"--config=scheduler.yaml"});
    return scheduler;
  }

  // It runs where the user is, which is what relative paths in their rules start from.
  Component Kubelet() const {
    const auto ours = [&](std::string_view file) { return (folder_.path() / file).string(); };
    std::error_code ignored;
    Component kubelet{
        .name = std::string(kKubelet),
        .arguments = {"run", "--kubeconfig=" + ours("kwok-controller.kubeconfig"),
                      "--server-address=" + ports_.kubelet.address(),
                      fmt::format("--node-port={}", ports_.kubelet.number()),
                      "--node-name=localhost", "--tls-cert-file=" + ours("pki/kubelet.crt"),
                      "--tls-private-key-file=" + ours("pki/kubelet.key"),
                      "--client-ca-file=" + ours("pki/kubelet-ca.crt"), "--leader-elect=false",
                      fmt::format("--node-lease-duration-seconds={}",
                                  Stretched("nodeLeaseDurationSeconds"))},
        // The user's default file is among the documents already.
        .environment = Value::Object({{"KWOK_WORKDIR", folder_.path().string()}}),
        .folder = fs::current_path(ignored),
        .probe_server = ports_.kubelet.https_url(),
        .probe_target = "/healthz"};
    if (!order_.documents.empty())
      kubelet.arguments.push_back("--config=" + folder_.configuration());
    kubelet.arguments.append_range(order_.kubelet_arguments);
    return kubelet;
  }

  // It is the kubelet too, so it runs where that would, and takes its flags and its patches.
  Component EmbeddedServer() const {
    std::error_code ignored;
    Component server{.name = std::string(kKubelet),
                     .arguments = {"serve", "--cluster-folder=" + folder_.path().string(),
                                   fmt::format("--port={}", ports_.plane.api_server.number()),
                                   "--node-name=localhost",
                                   fmt::format("--node-lease-duration-seconds={}",
                                               Stretched("nodeLeaseDurationSeconds"))},
                     .folder = fs::current_path(ignored),
                     .probe_server = ports_.plane.api_server.https_url(),
                     .probe_target = "/readyz"};
    for (const std::string_view name : {kControllerManager, kScheduler, kKubelet}) {
      if (options_.built_in.contains(name)) continue;
      server.arguments.push_back(
          fmt::format("--{}={}", options_.components.contains(name) ? "enable" : "disable", name));
    }
    if (options_["noManagedFields"].boolean()) server.arguments.emplace_back("--no-managed-fields");
    if (!order_.documents.empty())
      server.arguments.push_back("--config=" + folder_.configuration());
    server.arguments.append_range(order_.kubelet_arguments);
    ApplyPatches(options_, server);
    server.name = kApiServer;
    return server;
  }

  void Register() {
    const Value bundle = absl::Base64Escape(files()["pki/ca.crt"]);
    const auto add = [&](const Value& object) {
      record().registrations = record().registrations.Appended(
          object.WithPath({"metadata", "labels", kRegistrationLabel}, "true"));
    };
    if (options_.metrics_api) {
      const Value objects =
          ParseYaml(fmt::format(kMetricsRegistration, ports_.kubelet.number(), bundle.str()))
              .value();
      std::ranges::for_each(objects.items(), add);
    }
    for (const Value& webhooks : order_.webhooks)
      add(WebhooksAt(webhooks, ports_.kubelet.https_url(), files()["pki/ca.crt"]));
  }

  const ClusterFolder& folder_;
  const ClusterOrder& order_;
  const ClusterOptions& options_;
  const ClusterPrograms& programs_;
  ClusterPorts ports_;
  Blueprint result_;
};

}  // namespace

void ClusterOrder::Equip(const Configuration& kubelet) {
  const Value default_usage = ParseYaml(kDefaultUsage).value();
  const Value& usage_kind = default_usage["kind"];
  const auto is_usage_rule = [&](const Value& document) { return document["kind"] == usage_kind; };
  if (options.names_metrics_server && std::ranges::none_of(documents, is_usage_rule) &&
      !std::ranges::contains(kubelet.options["enableCRDs"].items(), usage_kind)) {
    documents.push_back(default_usage);
  }
  crds = CrdsOf(kubelet);
  webhooks = WebhooksOf(kubelet);
}

Result<Blueprint> DrawUp(const ClusterFolder& folder, const ClusterOrder& order,
                         const ClusterPrograms& programs) {
  return Draftsman(folder, order, programs).Draw();
}

}  // namespace kstage
