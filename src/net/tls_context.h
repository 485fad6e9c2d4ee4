#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"

struct ssl_ctx_st;

namespace kstage {

// A certificate, followed by its intermediates, and its private key; both in PEM.
struct TlsIdentity {
  std::string certificate;
  std::string key;

  bool empty() const { return certificate.empty() && key.empty(); }
  bool operator==(const TlsIdentity&) const = default;
};

// Whom a client's certificate names.
struct TlsSubject {
  std::string common_name;
  std::vector<std::string> organizations;
};

// Which servers a client believes.
struct TlsTrust {
  std::string authorities;  // In PEM. Without any, the system's are used.
  bool also_system = false;
  bool insecure = false;  // Believes every server.
};

// Parsed and checked TLS settings, shared by connections. TLS 1.2 is the oldest version spoken.
class TlsContext {
 public:
  static Result<TlsContext> ForClient(const TlsTrust& trust, const TlsIdentity& identity = {});
  // With `client_authorities`, in PEM, clients are asked for a certificate. One that has no good
  // one still gets in: see TlsStream::VerifiedPeer.
  static Result<TlsContext> ForServer(const TlsIdentity& identity,
                                      const std::string& client_authorities = "");
  // For a server: clients that offer HTTP/2 get it.
  void OfferHttp2();

  ssl_ctx_st* get() const { return context_.get(); }

 private:
  TlsContext();

  std::shared_ptr<ssl_ctx_st> context_;
};

// Empties this thread's queue of OpenSSL errors, and returns the first.
std::string TakeOpenSslError();

}  // namespace kstage
