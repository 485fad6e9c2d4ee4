#include "local_cluster/components.h"

#include <utility>

#include "value/yaml.h"

namespace kstage {
namespace {

using Flags = std::vector<std::string>;

std::string Http(const ReservedPort& port) { return "http://" + port.address(); }
Flags EtcdFlags(const PlanePorts& ports) {
  const std::string client = Http(ports.etcd_client);
  const std::string peer = Http(ports.etcd_peer);
  return {
      "--name=kstage",
      "--data-dir=etcd",
      "--logger=zap",
      "--log-level=warn",
      "--listen-client-urls=" + client,
      "--advertise-client-urls=" + client,
      "--listen-peer-urls=" + peer,
      "--initial-advertise-peer-urls=" + peer,
      "--initial-cluster=kstage=" + peer,
      "--quota-backend-bytes=8589934592",
      "--unsafe-no-fsync",
      // A lone member still waits for an election before it serves.
      "--heartbeat-interval=10",
      "--election-timeout=100",
  };
}

Flags ApiServerFlags(const PlanePorts& ports) {
  return {
      "--etcd-servers=" + Http(ports.etcd_client),
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      fmt::format("--secure-port={}", ports.api_server.number()),
      "--tls-cert-file=pki/server.crt",
      "--tls-private-key-file=pki/server.key",
      "--client-ca-file=pki/ca.crt",
      "--authorization-mode=Node,RBAC",
      "--service-account-issuer=" + ports.api_server.https_url(),
      "--service-account-key-file=pki/service-accounts.key",
      "--service-account-signing-key-file=pki/service-accounts.key",
      "--kubelet-client-certificate=pki/admin.crt",
      "--kubelet-client-key=pki/admin.key",
      "--kubelet-preferred-address-types=InternalIP",
      "--service-cluster-ip-range=10.96.0.0/16",
      "--allow-privileged",
      // Endpoints may not hold a loopback address.
      "--endpoint-reconciler-type=none",
      // Nobody else shares this server, so nothing is gained by throttling.
      "--enable-priority-and-fairness=false",
      "--max-requests-inflight=0",
      "--max-mutating-requests-inflight=0",
  };
}

Flags ControllerManagerFlags() {
  return {
      "--kubeconfig=kube-controller-manager.kubeconfig",
      "--secure-port=0",
      "--leader-elect=false",
      "--kube-api-qps=5000",
      "--kube-api-burst=10000",
      "--root-ca-file=pki/ca.crt",
      "--service-account-private-key-file=pki/service-accounts.key",
      // It would create the default folder, under /usr.
      "--flex-volume-plugin-dir=flexvolume",
  };
}

Flags SchedulerFlags(const PlanePorts& ports) {
  return {
      "--kubeconfig=kube-scheduler.kubeconfig",
      "--bind-address=127.0.0.1",
      fmt::format("--secure-port={}", ports.scheduler.number()),
      "--tls-cert-file=pki/server.crt",
      "--tls-private-key-file=pki/server.key",
      "--leader-elect=false",
      "--kube-api-qps=5000",
      "--kube-api-burst=10000",
  };
}

// Whether it reports the progress of a watch on request, as the API server judges that.
bool ReportsProgress(const Release& etcd) {
  return etcd >= Release{3, 5, 13} || (etcd >= Release{3, 4, 31} && etcd < Release{3, 5});
}

Flags FlagsOfRelease(PlaneComponent component, const PlaneReleases& releases) {
  if (component == PlaneComponent::kEtcd) {
    // The API server's bookmarks for quiet resources depend on it.
    if (releases.etcd >= Release{3, 6}) return {"--watch-progress-notify-interval=1s"};
    if (releases.etcd >= Release{3, 4, 11})
      return {"--experimental-watch-progress-notify-interval=1s"};
  }
  const bool has_watch_list = releases.kubernetes >= Release{1, 27};
  if (component == PlaneComponent::kApiServer && has_watch_list && !ReportsProgress(releases.etcd))
    return {"--feature-gates=WatchList=false"};
  return {};
}

}  // namespace

std::string_view ProgramOf(PlaneComponent component) {
  switch (component) {
    case PlaneComponent::kEtcd:
      return "etcd";
    case PlaneComponent::kApiServer:
      return "kube-apiserver";
    case PlaneComponent::kControllerManager:
      return "kube-controller-manager";
    case PlaneComponent::kScheduler:
      return "kube-scheduler";
  }
  std::unreachable();
}

std::vector<std::string> CommandOf(PlaneComponent component, const PlanePorts& ports,
                                   const PlaneReleases& releases) {
  Flags command = component == PlaneComponent::kEtcd        ? EtcdFlags(ports)
                  : component == PlaneComponent::kApiServer ? ApiServerFlags(ports)
                  : component == PlaneComponent::kScheduler ? SchedulerFlags(ports)
                                                            : ControllerManagerFlags();
  command.append_range(FlagsOfRelease(component, releases));
  command.emplace(command.begin(), ProgramOf(component));
  return command;
}

std::vector<std::string> SigningFlags() {
  return {"--cluster-signing-cert-file=pki/ca.crt", "--cluster-signing-key-file=pki/ca.key"};
}

ReadinessProbe ProbeOf(PlaneComponent component, const PlanePorts& ports) {
  switch (component) {
    case PlaneComponent::kEtcd:
      return {Http(ports.etcd_client), "/health"};
    case PlaneComponent::kApiServer:
      return {ports.api_server.https_url(), "/readyz"};
    case PlaneComponent::kControllerManager:
      // Pods are refused until it has made this account.
      return {ports.api_server.https_url(), "/api/v1/namespaces/default/serviceaccounts/default"};
    case PlaneComponent::kScheduler:
      return {ports.scheduler.https_url(), "/readyz"};
  }
  std::unreachable();
}

Value DefaultAccount() {
  return ParseYaml(
             "{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: "
             "default}}")
      .value();
}

}  // namespace kstage
