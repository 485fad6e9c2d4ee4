#include "local_cluster/blueprint.h"

#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/file.h"
#include "base/random.h"
#include "engine/crds.h"
#include "engine/deployment.h"
#include "kube/quantity.h"
#include "local_cluster/binaries.h"
#include "local_cluster/components.h"
#include "net/loopback_gate.h"
#include "snapshot/snapshot.h"

namespace kstage {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAggregator = "kstage-aggregator";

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

void Unset(Component& component, std::string_view flag) {
  std::erase_if(component.arguments, [&](std::string_view argument) {
    return argument.substr(0, argument.find('=')) == flag;
  });
}

void Set(Component& component, std::initializer_list<std::string> arguments) {
  for (const std::string& argument : arguments) {
    Unset(component, argument.substr(0, argument.find('=')));
    component.arguments.push_back(argument);
  }
}

void Patch(Component& component, const Value& patch) {
  for (const Value& argument : patch["extraArgs"].items()) {
    const std::string flag = fmt::format("--{}", absl::StripPrefix(argument["key"].str(), "--"));
    if (argument["override"].boolean()) Unset(component, flag);
    component.arguments.push_back(
        argument["value"].is_null() ? flag : fmt::format("{}={}", flag, argument["value"].str()));
  }
  for (const Value& variable : patch["extraEnvs"].items()) {
    component.environment =
        component.environment.With(variable["name"].str(), variable["value"].str());
  }
}

// Below the range that the kernel gives to outgoing connections, so that none takes the port while
// the cluster is stopped.
Result<ReservedPort> FreePort(const std::set<int>& taken) {
  constexpr int kFirst = 20000;
  constexpr int kCount = 32768 - kFirst;
  const auto start = static_cast<int>(Random::SeedFromSystem() % kCount);
  for (int i = 0; i < kCount; ++i) {
    const int number = kFirst + (start + i) % kCount;
    if (taken.contains(number)) continue;
    if (Result<ReservedPort> port = ReservedPort::Reserve(number)) return port;
  }
  return Fail("no loopback port is free");
}

class Draftsman {
 public:
  Draftsman(const ClusterFolder& folder, const ClusterOrder& order)
      : folder_(folder), order_(order), options_(order.options) {}

  Result<Blueprint> Draw() && {
    KSTAGE_TRY(ReservePorts());
    record().server = ports_.api_server.https_url();
    record().kubelet_port = kubelet_port_.number();
    record().kubeconfig = order_.kubeconfig;
    if (options_.values.has("cacheDir")) record().cache = fs::absolute(options_.text("cacheDir"));
    KSTAGE_ASSIGN(record().kubectl, Program("kubectlBinary", ""));
    KSTAGE_ASSIGN(record().etcdctl, Program("etcdctlBinary", ""));
    KSTAGE_TRY(IssueCredentials());
    record().components.push_back({.name = std::string(kGate), .arguments = {std::string(kGate)}});
    KSTAGE_TRY(Add(Etcd(), "etcdBinary"));
    KSTAGE_TRY(Add(ApiServer(), "kubeApiserverBinary"));
    KSTAGE_TRY(Add(Kubelet(), "kwokControllerBinary"));
    KSTAGE_TRY(Add(ControllerManager(), "kubeControllerManagerBinary"));
    KSTAGE_TRY(Add(Scheduler(), "kubeSchedulerBinary"));
    if (record().Find(kKubelet) != nullptr) Register();
    for (const Value& document : order_.documents)
      files()["config.yaml"] += "---\n" + ToYaml(document);
    for (const auto& [key, port] : Ports()) result_.held_ports.push_back(std::move(*port));
    return std::move(result_);
  }

 private:
  ClusterRecord& record() { return result_.record; }
  Files& files() { return result_.files; }

  std::vector<std::pair<const char*, ReservedPort*>> Ports() {
    return {{"etcdPort", &ports_.etcd_client},
            {"etcdPeerPort", &ports_.etcd_peer},
            {"kubeApiserverPort", &ports_.api_server},
            {"kubeSchedulerPort", &ports_.scheduler},
            {"kubeControllerManagerPort", &controller_manager_port_},
            {"kwokControllerPort", &kubelet_port_}};
  }

  Result<> ReservePorts() {
    std::set<int> taken;
    KSTAGE_ASSIGN(const std::vector<ClusterFolder> clusters, ClusterFolder::All());
    for (const ClusterFolder& other : clusters)
      taken.insert_range(other.Read().value_or(ClusterRecord()).ports);
    for (const auto& [key, port] : Ports()) taken.insert(static_cast<int>(options_[key].integer()));
    for (const auto& [key, port] : Ports()) {
      const auto wanted = static_cast<uint16_t>(options_[key].integer());
      KSTAGE_ASSIGN(*port, wanted != 0 ? ReservedPort::Reclaim(wanted) : FreePort(taken));
      record().ports.push_back(port->number());
    }
    return {};
  }

  // etcd and the kubelet each have an authority of their own, whose key is not kept. So no user of
  // the API server can go round its RBAC.
  Result<> IssueCredentials() {
    KSTAGE_ASSIGN(const auto authority, CertificateAuthority::Create("kstage"));
    KSTAGE_ASSIGN(const TlsIdentity admin, authority.IssueClient("kwok-admin", {"system:masters"}));
    std::vector<std::string> hosts{"kubernetes", "kubernetes.default", "kubernetes.default.svc"};
    for (const Value& host : options_["kubeApiserverCertSANs"].items())
      hosts.emplace_back(host.str());
    KSTAGE_ASSIGN(files(), PlaneCredentials(authority, admin, record().server, hosts));
    AddIdentity(files(), "ca", authority.identity());
    const auto kubeconfig = [&](const TlsIdentity& identity) {
      return ToYaml(KubeconfigOf(folder_.context(), record().server, authority.certificate(),
                                 folder_.context(), identity));
    };
    files()["kubeconfig.yaml"] = kubeconfig(admin);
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

  Result<std::string> Program(std::string_view key, const std::string& otherwise) const {
    return options_.values.has(key) ? Binaries::Check(options_.text(key)) : otherwise;
  }

  Result<> Add(Result<Component> component, std::string_view binary_key) {
    KSTAGE_TRY(component);
    if (!options_.components.contains(component->name)) return {};
    KSTAGE_ASSIGN(component->program, Program(binary_key, component->program));
    for (const Value& patch : options_.patches) {
      if (patch["name"] == component->name) Patch(*component, patch);
    }
    record().components.push_back(*std::move(component));
    return {};
  }

  // As in a throwaway plane.
  Component Plain(PlaneComponent which) const {
    const std::vector<std::string> command = CommandOf(which, ports_);
    const ReadinessProbe probe = ProbeOf(which, ports_);
    Component component{.name = command[0],
                        .program = command[0],
                        .arguments = {command.begin() + 1, command.end()},
                        .probe_server = probe.server,
                        .probe_target = probe.target};
    if (which != PlaneComponent::kEtcd && options_.values.has("kubeFeatureGates"))
      component.arguments.push_back("--feature-gates=" + options_.text("kubeFeatureGates"));
    return component;
  }

  Component Etcd() const {
    Component etcd = Plain(PlaneComponent::kEtcd);
    const std::string client = ports_.etcd_client.https_url();
    const std::string peer = ports_.etcd_peer.https_url();
    const int64_t quota = Quantity::FromValue(options_["etcdQuotaBackendSize"]).value().ToInt();
    Unset(etcd, "--unsafe-no-fsync");
    Set(etcd, {"--listen-client-urls=" + client, "--advertise-client-urls=" + client,
               "--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer,
               "--initial-cluster=kstage=" + peer, "--enable-grpc-gateway=false",
               fmt::format("--quota-backend-bytes={}", quota)});
    for (const std::string side : {"--", "--peer-"}) {
      Set(etcd, {side + "cert-file=pki/etcd.crt", side + "key-file=pki/etcd.key",
                 side + "trusted-ca-file=pki/etcd-ca.crt", side + "client-cert-auth"});
    }
    etcd.probe_server = client;
    return etcd;
  }

  Result<Component> ApiServer() {
    Component server = Plain(PlaneComponent::kApiServer);
    files()["egress.yaml"] = GateConfiguration();
    Set(server,
        {"--etcd-servers=" + ports_.etcd_client.https_url(), "--etcd-cafile=pki/etcd-ca.crt",
         "--etcd-certfile=pki/etcd-client.crt", "--etcd-keyfile=pki/etcd-client.key",
         "--etcd-prefix=" + options_.text("etcdPrefix"),
         "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
         "--egress-selector-config-file=egress.yaml", "--kubelet-preferred-address-types=Hostname",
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
      Set(server, {"--authorization-mode=AlwaysAllow", "--anonymous-auth=false"});
    if (!options_["kubeAdmission"].boolean()) Set(server, {"--admission-control="});
    if (options_.values.has("kubeRuntimeConfig"))
      Set(server, {"--runtime-config=" + options_.text("kubeRuntimeConfig")});
    if (options_.values.has("kubeAuditPolicy")) {
      KSTAGE_ASSIGN(files()["audit-policy.yaml"], ReadFile(options_.text("kubeAuditPolicy")));
      Set(server, {"--audit-policy-file=audit-policy.yaml", "--audit-log-path=logs/audit.log"});
    }
    return server;
  }

  // An option's value, times the heartbeat factor.
  int64_t Stretched(std::string_view key) const {
    return std::llround(std::ceil(std::min(
        options_[key].number() * options_["heartbeatFactor"].number(), double{INT32_MAX})));
  }

  // Lets callers that the API server knows read a component's metrics.
  static void ServeMetrics(Component& component, const ReservedPort& port) {
    Set(component, {"--bind-address=127.0.0.1", fmt::format("--secure-port={}", port.number()),
                    "--tls-cert-file=pki/server.crt", "--tls-private-key-file=pki/server.key",
                    "--authentication-kubeconfig=" + component.name + ".kubeconfig",
                    "--authorization-kubeconfig=" + component.name + ".kubeconfig"});
  }

  Component ControllerManager() const {
    // Without Leases, only the base packs' heartbeat, every ten minutes, shows that a node lives.
    constexpr int64_t kGraceWithoutLeases = 15min / 1ms;
    Component manager = Plain(PlaneComponent::kControllerManager);
    int64_t grace = Stretched("kubeControllerManagerNodeMonitorGracePeriodMilliseconds");
    if (options_["nodeLeaseDurationSeconds"] == 0) grace = std::max(grace, kGraceWithoutLeases);
    Set(manager,
        {fmt::format("--node-monitor-period={}ms",
                     Stretched("kubeControllerManagerNodeMonitorPeriodMilliseconds")),
         fmt::format("--node-monitor-grace-period={}ms", grace),
         "--cluster-signing-cert-file=pki/ca.crt", "--cluster-signing-key-file=pki/ca.key"});
    if (options_["kubeControllerManagerPort"].integer() != 0)
      ServeMetrics(manager, controller_manager_port_);
    return manager;
  }

  Result<Component> Scheduler() {
    Component scheduler = Plain(PlaneComponent::kScheduler);
    if (options_["kubeSchedulerPort"].integer() != 0) ServeMetrics(scheduler, ports_.scheduler);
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
    Set(scheduler, {"--config=scheduler.yaml"});
    return scheduler;
  }

  // It runs where the user is, which is what relative paths in their rules start from.
  Component Kubelet() const {
    const auto ours = [&](std::string_view file) { return (folder_.path() / file).string(); };
    std::error_code ignored;
    Component kubelet{
        .name = std::string(kKubelet),
        .arguments = {"run", "--kubeconfig=" + ours("kwok-controller.kubeconfig"),
                      "--server-address=" + kubelet_port_.address(),
                      fmt::format("--node-port={}", kubelet_port_.number()),
                      "--node-name=localhost", "--tls-cert-file=" + ours("pki/kubelet.crt"),
                      "--tls-private-key-file=" + ours("pki/kubelet.key"),
                      "--client-ca-file=" + ours("pki/kubelet-ca.crt"), "--leader-elect=false",
                      fmt::format("--node-lease-duration-seconds={}",
                                  Stretched("nodeLeaseDurationSeconds"))},
        // The user's default file is among the documents already.
        .environment = Value::Object({{"KWOK_WORKDIR", folder_.path().string()}}),
        .folder = fs::current_path(ignored),
        .probe_server = kubelet_port_.https_url(),
        .probe_target = "/healthz"};
    if (!order_.documents.empty())
      kubelet.arguments.push_back("--config=" + folder_.configuration());
    kubelet.arguments.append_range(order_.kubelet_arguments);
    return kubelet;
  }

  void Register() {
    const Value bundle = absl::Base64Escape(files()["pki/ca.crt"]);
    const auto add = [&](const Value& object) {
      record().registrations = record().registrations.Appended(
          object.WithPath({"metadata", "labels", kRegistrationLabel}, "true"));
    };
    if (options_.metrics_api) {
      const Value objects =
          ParseYaml(fmt::format(kMetricsRegistration, kubelet_port_.number(), bundle.str()))
              .value();
      std::ranges::for_each(objects.items(), add);
    }
    for (const Value& webhooks : order_.webhooks)
      add(WebhooksAt(webhooks, kubelet_port_.https_url(), files()["pki/ca.crt"]));
  }

  const ClusterFolder& folder_;
  const ClusterOrder& order_;
  const ClusterOptions& options_;
  PlanePorts ports_;
  ReservedPort controller_manager_port_;
  ReservedPort kubelet_port_;
  Blueprint result_;
};

}  // namespace

void ClusterOrder::Equip(const Configuration& kubelet) {
  crds = kubelet.crds;
  for (const Value& crd : Crds()) {
    if (std::ranges::contains(kubelet.options["enableCRDs"].items(), crd["spec"]["names"]["kind"]))
      crds.push_back(crd);
  }
  webhooks = WebhooksOf(kubelet);
}

Result<Blueprint> DrawUp(const ClusterFolder& folder, const ClusterOrder& order) {
  return Draftsman(folder, order).Draw();
}

}  // namespace kstage
