#pragma once

#include <memory>
#include <string>

#include "cluster/remote/api_client.h"
#include "gateway/injector.h"
#include "net/certificate_authority.h"
#include "net/private_folder.h"

namespace kstage::gateway {

// A way to an API server, on loopback, with faults. It acts with the credentials of `cluster`, and
// so serves only those who have a key from one of its kubeconfigs.
class Gateway {
 public:
  static Result<std::unique_ptr<Gateway>> Open(EventLoop& loop, const ClientConfig& cluster,
                                               Orders orders, Hooks hooks);

  // Writes a private kubeconfig, and gives its path. It is removed with the gateway. Occasions bear
  // the name of the program.
  Result<std::string> Admit(const std::string& program);

  Injector& injector() { return injector_; }

 private:
  Gateway(EventLoop& loop, const ClientConfig& cluster, Orders orders, Hooks hooks,
          PrivateFolder folder, CertificateAuthority authority);

  HttpReply Serve(const ServerRequest& request);

  PrivateFolder folder_;
  CertificateAuthority authority_;
  std::string ns_;
  // By the name in their certificates.
  std::map<std::string, std::string> programs_;
  ApiClient client_;
  Injector injector_;
  std::unique_ptr<HttpServer> server_;
};

}  // namespace kstage::gateway
