#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apiserver/server.h"
#include "cluster/remote/client_config.h"
#include "net/certificate_authority.h"

namespace kstage::testing {

// A served embedded cluster on the test's own loop, with no engine and no stand-ins.
class InProcessServer {
 public:
  explicit InProcessServer(EventLoop& loop, EmbeddedOptions options = {.served = true});

  // For a client with this certificate; without a user, with none.
  ClientConfig ConfigFor(const std::string& user = "admin",
                         const std::vector<std::string>& groups = {"system:masters"}) const;
  // Makes it, ready for pods.
  void AddNamespace(const std::string& name);

  EmbeddedCluster& cluster() { return cluster_; }

 private:
  CertificateAuthority authority_;
  EmbeddedCluster cluster_;
  std::unique_ptr<apiserver::Server> server_;
};

}  // namespace kstage::testing
