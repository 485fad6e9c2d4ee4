#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "net/tls_context.h"

namespace kstage {

// A new P-256 private key, in PEM.
Result<std::string> NewPrivateKey();

// A self-signed authority, and the certificates that it issues. All are valid for ten years.
class CertificateAuthority {
 public:
  static Result<CertificateAuthority> Create(const std::string& name);

  // One that was created earlier.
  explicit CertificateAuthority(TlsIdentity identity) : identity_(std::move(identity)) {}

  const TlsIdentity& identity() const { return identity_; }
  // In PEM.
  const std::string& certificate() const { return identity_.certificate; }

  // Each host is a DNS name or an IP address.
  Result<TlsIdentity> IssueServer(const std::vector<std::string>& hosts) const;
  Result<TlsIdentity> IssueClient(const std::string& user,
                                  const std::vector<std::string>& groups = {}) const;

 private:
  TlsIdentity identity_;
};

}  // namespace kstage
