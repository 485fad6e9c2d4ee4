#include "net/tls_context.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <cstdlib>
#include <new>
#include <vector>

namespace kstage {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

Bio Reading(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

// Without it, OpenSSL would ask on the terminal.
int NoPassword(char*, int, int, void*) { return -1; }

std::vector<Certificate> ParseCertificates(const std::string& pem) {
  const Bio bio = Reading(pem);
  std::vector<Certificate> certificates;
  while (X509* certificate = PEM_read_bio_X509(bio.get(), nullptr, NoPassword, nullptr)) {
    certificates.emplace_back(certificate, X509_free);
  }
  ERR_clear_error();
  return certificates;
}

Result<> UseIdentity(SSL_CTX* context, const TlsIdentity& identity) {
  const std::vector<Certificate> chain = ParseCertificates(identity.certificate);
  if (chain.empty()) return Fail("the certificate is missing or not in PEM form");
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(Reading(identity.key).get(), nullptr, NoPassword, nullptr),
      EVP_PKEY_free);
  const bool matches = key && X509_check_private_key(chain[0].get(), key.get()) == 1;
  ERR_clear_error();
  if (!key) return Fail("the private key is missing, encrypted or not in PEM form");
  if (!matches) return Fail("the private key does not belong to the certificate");
  bool usable = SSL_CTX_use_cert_and_key(context, chain[0].get(), key.get(), nullptr, 1) == 1;
  for (size_t i = 1; i < chain.size(); ++i) {
    usable = usable && SSL_CTX_add1_chain_cert(context, chain[i].get()) == 1;
  }
  if (!usable) return Fail("the certificate cannot be used: {}", TakeOpenSslError());
  return {};
}

// OpenSSL's own default points into the environment that it was built in.
void TrustSystem(SSL_CTX* context) {
  const char* configured = std::getenv("SSL_CERT_FILE");
  for (const char* file :
       {configured, "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (file != nullptr && SSL_CTX_load_verify_file(context, file) == 1) break;
  }
  if (const char* folder = std::getenv("SSL_CERT_DIR")) SSL_CTX_load_verify_dir(context, folder);
  ERR_clear_error();
}

Result<> UseTrust(SSL_CTX* context, const TlsTrust& trust) {
  if (trust.insecure) return {};
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  if (trust.authorities.empty() || trust.also_system) TrustSystem(context);
  if (trust.authorities.empty()) return {};
  const std::vector<Certificate> authorities = ParseCertificates(trust.authorities);
  if (authorities.empty()) return Fail("the certificate authority is not in PEM form");
  X509_STORE* store = SSL_CTX_get_cert_store(context);
  // As in kubectl, a trusted certificate need not be a root.
  X509_STORE_set_flags(store, X509_V_FLAG_PARTIAL_CHAIN);
  for (const Certificate& authority : authorities) X509_STORE_add_cert(store, authority.get());
  return {};
}

}  // namespace

TlsContext::TlsContext() : context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  if (!context_) throw std::bad_alloc();
  SSL_CTX_set_min_proto_version(get(), TLS1_2_VERSION);
  SSL_CTX_set_options(get(), SSL_OP_NO_RENEGOTIATION);
}

Result<TlsContext> TlsContext::ForClient(const TlsTrust& trust, const TlsIdentity& identity) {
  TlsContext context;
  KSTAGE_TRY(UseTrust(context.get(), trust));
  if (!identity.empty()) KSTAGE_TRY(UseIdentity(context.get(), identity));
  return context;
}

Result<TlsContext> TlsContext::ForServer(const TlsIdentity& identity,
                                         const std::string& client_authorities) {
  TlsContext context;
  KSTAGE_TRY(UseIdentity(context.get(), identity));
  if (client_authorities.empty()) return context;
  KSTAGE_TRY(UseTrust(context.get(), {.authorities = client_authorities}));
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
  // A resumed session would outlive its certificate.
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

void TlsContext::OfferHttp2() {
  const auto select = [](SSL*, const unsigned char** chosen, unsigned char* chosen_size,
                         const unsigned char* offered, unsigned size, void*) {
    static constexpr unsigned char kOurs[] = "\2h2\10http/1.1";
    const int outcome = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size,
                                              kOurs, sizeof kOurs - 1, offered, size);
    return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
  };
  SSL_CTX_set_alpn_select_cb(get(), select, nullptr);
}

std::string TakeOpenSslError() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "unknown error";
}

}  // namespace kstage
