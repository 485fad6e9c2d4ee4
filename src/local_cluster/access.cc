#include "local_cluster/access.h"

#include "local_cluster/credentials.h"
#include "net/url.h"

namespace kstage {

Result<Value> IssueKubeconfig(const LocalCluster& cluster, const KubeconfigRequest& request) {
  KSTAGE_ASSIGN(const TlsIdentity authority, ReadIdentity(cluster.folder().path(), "ca"));
  KSTAGE_ASSIGN(TlsIdentity identity, ReadIdentity(cluster.folder().path(), "admin"));
  // Unlike in kwokctl, another user is not in system:masters unless the groups say so.
  if (!request.user.empty() || !request.groups.empty()) {
    const std::string user = request.user.empty() ? "kwok-admin" : request.user;
    KSTAGE_ASSIGN(identity, CertificateAuthority(authority).IssueClient(user, request.groups));
  }
  KSTAGE_ASSIGN(Url server, Url::Parse(cluster.record().server));
  if (!request.host.empty()) {
    KSTAGE_ASSIGN(server.address, HostPort::Parse(request.host, server.address.port));
  }
  const std::string name = cluster.folder().context();
  return KubeconfigOf(name, server.ToString(), request.insecure ? "" : authority.certificate, name,
                      identity);
}

Result<ClusterTool> KubectlFor(const ClusterFolder& folder, const ClusterRecord& record) {
  return ClusterTool{record.kubectl.empty() ? "kubectl" : record.kubectl,
                     {{"KUBECONFIG", folder.kubeconfig()}}};
}

Result<ClusterTool> EtcdctlFor(const ClusterFolder& folder, const ClusterRecord& record) {
  if (record.embedded) {
    return Fail(
        "the cluster \"{}\" has the runtime embedded, and so no etcd; use \"kstage kubectl\" or "
        "\"kstage snapshot\"",
        folder.name());
  }
  const std::filesystem::path keys = folder.path() / "pki";
  return ClusterTool{record.etcdctl.empty() ? "etcdctl" : record.etcdctl,
                     {{"ETCDCTL_ENDPOINTS", record.Find(kEtcd)->probe_server},
                      {"ETCDCTL_CACERT", keys / "etcd-ca.crt"},
                      {"ETCDCTL_CERT", keys / "etcd-client.crt"},
                      {"ETCDCTL_KEY", keys / "etcd-client.key"}}};
}

}  // namespace kstage
