#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "local_cluster/components.h"
#include "net/certificate_authority.h"
#include "net/child_process.h"

namespace kstage {

// Starts a component as a child, with its output appended to `log`.
Result<std::unique_ptr<ChildProcess>> StartPlaneProcess(ProcessOptions process,
                                                        const std::string& log);

struct ControlPlaneOptions {
  // For keys, data, kubeconfigs and logs. It is created if need be, and never removed.
  std::filesystem::path folder;
  bool controller_manager = false;
  bool scheduler = false;
  // They come after our own flags, and so replace them.
  std::map<PlaneComponent, std::vector<std::string>> extra_flags;
  Duration start_timeout = 3min;  // For each component.
};

// etcd, an API server with RBAC, and optionally more, from PATH, on free loopback ports. They are
// killed when this object is destroyed or the thread that started them ends. etcd has no
// authentication and does not sync to disk, so the plane is for throwaway data. Every call blocks.
class ControlPlane {
 public:
  // Returns when every component is ready. An error quotes the end of the failing one's log.
  static Result<std::unique_ptr<ControlPlane>> Start(ControlPlaneOptions options);

  const std::filesystem::path& folder() const { return options_.folder; }
  // The path of the kubeconfig of a member of system:masters.
  std::string kubeconfig() const { return folder() / "kubeconfig"; }
  // "https://127.0.0.1:port". The certificate is also valid for "localhost".
  std::string server() const { return "https://" + ports_.api_server.address(); }
  // The API server's certificate is from it, and the API server believes its client certificates.
  const CertificateAuthority& authority() const { return authority_; }

  // Writes a kubeconfig for another user, who has no rights until RBAC gives some. Returns its
  // path.
  Result<std::string> AddUser(const std::string& name,
                              const std::vector<std::string>& groups = {}) const;

  // Nothing if the component was not started, or was killed.
  std::optional<pid_t> pid(PlaneComponent component) const;

  void Kill(PlaneComponent component) { processes_.erase(component); }
  // Kills the component if it runs, and starts it with the same port and data.
  Result<> Restart(PlaneComponent component);

 private:
  ControlPlane(ControlPlaneOptions options, CertificateAuthority authority);

  Result<> Prepare();
  Result<> WriteKubeconfig(const std::string& name, const std::string& user,
                           const TlsIdentity& identity) const;
  std::string LogOf(PlaneComponent component) const;
  Result<> Launch(PlaneComponent component);
  Result<> AwaitReady(PlaneComponent component);

  ControlPlaneOptions options_;
  CertificateAuthority authority_;
  TlsIdentity admin_;
  PlanePorts ports_;
  std::map<PlaneComponent, std::unique_ptr<ChildProcess>> processes_;
};

}  // namespace kstage
