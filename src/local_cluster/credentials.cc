#include "local_cluster/credentials.h"

#include "base/file.h"
#include "value/yaml.h"

namespace kstage {

Result<> WritePrivately(const std::filesystem::path& folder, const Files& files) {
  for (const auto& [name, contents] : files) KSTAGE_TRY(WriteFile(folder / name, contents, 0600));
  return {};
}

void AddIdentity(Files& files, const std::string& name, const TlsIdentity& identity) {
  files["pki/" + name + ".crt"] = identity.certificate;
  files["pki/" + name + ".key"] = identity.key;
}

Result<TlsIdentity> ReadIdentity(const std::filesystem::path& folder, const std::string& name) {
  TlsIdentity identity;
  KSTAGE_ASSIGN(identity.certificate, ReadFile(folder / "pki" / (name + ".crt")));
  KSTAGE_ASSIGN(identity.key, ReadFile(folder / "pki" / (name + ".key")));
  return identity;
}

Result<Files> PlaneCredentials(const CertificateAuthority& authority, const TlsIdentity& admin,
                               const std::string& server,
                               const std::vector<std::string>& more_hosts) {
  Files files{{"pki/ca.crt", authority.certificate()}};
  AddIdentity(files, "admin", admin);
  std::vector<std::string> hosts{"127.0.0.1", "localhost"};
  hosts.append_range(more_hosts);
  KSTAGE_ASSIGN(const TlsIdentity serving, authority.IssueServer(hosts));
  AddIdentity(files, "server", serving);
  KSTAGE_ASSIGN(files["pki/service-accounts.key"], NewPrivateKey());

  const auto kubeconfig = [&](const std::string& user, const TlsIdentity& identity) {
    return ToYaml(KubeconfigOf("kstage", server, authority.certificate(), user, identity));
  };
  // Its controllers share one identity, for which the built-in role is too narrow.
  KSTAGE_ASSIGN(const TlsIdentity controllers,
                authority.IssueClient("system:kube-controller-manager", {"system:masters"}));
  files["kube-controller-manager.kubeconfig"] = kubeconfig("controllers", controllers);
  KSTAGE_ASSIGN(const TlsIdentity scheduler, authority.IssueClient("system:kube-scheduler"));
  files["kube-scheduler.kubeconfig"] = kubeconfig("scheduler", scheduler);
  return files;
}

}  // namespace kstage
