#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "local_cluster/components.h"
#include "net/certificate_authority.h"
#include "net/http_client.h"
#include "net/private_folder.h"

namespace kstage {

// What a scratch cluster has outside its process: a private folder with its keys, perhaps a context
// in the user's kubeconfig, and real components. All of it goes when this object does, or when the
// process is killed.
class ScratchPlane {
 public:
  // `user_kubeconfig` may be empty. This process must not have other threads yet.
  static Result<std::unique_ptr<ScratchPlane>> Create(const std::string& user_kubeconfig);

  const CertificateAuthority& authority() const { return authority_; }
  // Writes the administrator's kubeconfig, once the server has its port.
  Result<> WriteKubeconfig(const std::string& server);
  Result<> AddContext() const;
  // After WriteKubeconfig. `programs` has their paths.
  Result<> Launch(const std::map<PlaneComponent, std::string>& programs);

  std::string kubeconfig() const { return folder_.path() / "kubeconfig"; }
  // It fails once a component has exited, and quotes its log.
  Result<> CheckComponents();
  // Whether the scheduler, if there is one, is at work. It runs the loop to ask.
  Result<bool> SchedulerIsReady(EventLoop& loop) const;

 private:
  ScratchPlane(PrivateFolder folder, std::string user_kubeconfig, CertificateAuthority authority)
      : folder_(std::move(folder)),
        user_kubeconfig_(std::move(user_kubeconfig)),
        authority_(std::move(authority)) {}

  std::string context() const { return folder_.path().filename(); }
  std::string LogOf(PlaneComponent component) const;

  PrivateFolder folder_;
  std::string user_kubeconfig_;
  CertificateAuthority authority_;
  TlsIdentity admin_;
  std::string server_;
  PlanePorts ports_;
  std::map<PlaneComponent, std::unique_ptr<ChildProcess>> processes_;
};

}  // namespace kstage
