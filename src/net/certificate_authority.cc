#include "net/certificate_authority.h"

#include <absl/strings/str_join.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <memory>
#include <utility>

#include "net/url.h"

namespace kstage {
namespace {

template <auto kFree>
struct Deleter {
  void operator()(auto* pointer) const { kFree(pointer); }
};
using Bio = std::unique_ptr<BIO, Deleter<BIO_free>>;
using Key = std::unique_ptr<EVP_PKEY, Deleter<EVP_PKEY_free>>;
using Certificate = std::unique_ptr<X509, Deleter<X509_free>>;
using Extension = std::unique_ptr<X509_EXTENSION, Deleter<X509_EXTENSION_free>>;

// OpenSSL's names for attributes or extensions, with their values.
using Fields = std::vector<std::pair<const char*, std::string>>;

constexpr int kDaysValid = 3650;
constexpr long kClockSkewSeconds = 3600;

Bio Reading(const std::string& text) { return Bio(BIO_new_mem_buf(text.c_str(), -1)); }

std::string Written(const Bio& bio) {
  char* bytes = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(bio.get(), &bytes));
  return {bytes, size};
}

Key ParseKey(const std::string& pem) {
  return Key(PEM_read_bio_PrivateKey(Reading(pem).get(), nullptr, nullptr, nullptr));
}

bool Describe(X509* certificate, const Fields& subject, EVP_PKEY* key) {
  for (const auto& [attribute, value] : subject) {
    if (X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), attribute, V_ASN1_UTF8STRING,
                                   reinterpret_cast<const unsigned char*>(value.c_str()), -1, -1,
                                   0) != 1) {
      return false;
    }
  }
  uint64_t serial = 0;
  return RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1 &&
         ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) == 1 &&
         X509_set_version(certificate, X509_VERSION_3) == 1 &&
         X509_gmtime_adj(X509_getm_notBefore(certificate), -kClockSkewSeconds) != nullptr &&
         X509_time_adj_ex(X509_getm_notAfter(certificate), kDaysValid, 0, nullptr) != nullptr &&
         X509_set_pubkey(certificate, key) == 1;
}

bool Sign(X509* certificate, Fields extensions, X509* issuer, EVP_PKEY* issuer_key) {
  if (X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) != 1) return false;
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  extensions.emplace_back("subjectKeyIdentifier", "hash");
  if (issuer != certificate) extensions.emplace_back("authorityKeyIdentifier", "keyid");
  for (const auto& [name, value] : extensions) {
    const Extension extension(X509V3_EXT_nconf(nullptr, &context, name, value.c_str()));
    if (!extension || X509_add_ext(certificate, extension.get(), -1) != 1) return false;
  }
  return X509_sign(certificate, issuer_key, EVP_sha256()) > 0;
}

// Without an issuer, the certificate signs itself.
Result<TlsIdentity> Issue(const Fields& subject, const Fields& extensions,
                          const TlsIdentity* issuer) {
  KSTAGE_ASSIGN(std::string key, NewPrivateKey());
  const Certificate certificate(X509_new());
  const Certificate parent(
      issuer ? PEM_read_bio_X509(Reading(issuer->certificate).get(), nullptr, nullptr, nullptr)
             : nullptr);
  if (issuer != nullptr && (!parent || !ParseKey(issuer->key)))
    return Fail("the authority's certificate or key is damaged: {}", TakeOpenSslError());
  const Bio pem(BIO_new(BIO_s_mem()));
  if (!certificate || !Describe(certificate.get(), subject, ParseKey(key).get()) ||
      !Sign(certificate.get(), extensions, parent ? parent.get() : certificate.get(),
            ParseKey(issuer ? issuer->key : key).get()) ||
      PEM_write_bio_X509(pem.get(), certificate.get()) != 1) {
    return Fail("cannot make a certificate for {}: {}", subject.back().second, TakeOpenSslError());
  }
  return TlsIdentity{Written(pem), std::move(key)};
}

}  // namespace

Result<std::string> NewPrivateKey() {
  const Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  const Bio pem(BIO_new(BIO_s_mem()));
  // The API server takes a service account's public key from this form, but not from PKCS #8.
  if (!key || PEM_write_bio_PrivateKey_traditional(pem.get(), key.get(), nullptr, nullptr, 0,
                                                   nullptr, nullptr) != 1) {
    return Fail("cannot make a private key: {}", TakeOpenSslError());
  }
  return Written(pem);
}

Result<CertificateAuthority> CertificateAuthority::Create(const std::string& name) {
  const Fields extensions = {{"basicConstraints", "critical,CA:TRUE"},
                             {"keyUsage", "critical,keyCertSign"}};
  KSTAGE_ASSIGN(TlsIdentity identity, Issue({{"CN", name}}, extensions, nullptr));
  return CertificateAuthority(std::move(identity));
}

Result<TlsIdentity> CertificateAuthority::IssueServer(const std::vector<std::string>& hosts) const {
  const std::string names = absl::StrJoin(hosts, ",", [](std::string* out, const auto& host) {
    out->append(ParseIpAddress(host) ? "IP:" : "DNS:").append(host);
  });
  return Issue({{"CN", hosts.at(0)}},
               {{"extendedKeyUsage", "serverAuth"}, {"subjectAltName", names}}, &identity_);
}

Result<TlsIdentity> CertificateAuthority::IssueClient(
    const std::string& user, const std::vector<std::string>& groups) const {
  Fields subject;
  for (const std::string& group : groups) subject.emplace_back("O", group);
  subject.emplace_back("CN", user);
  return Issue(subject, {{"extendedKeyUsage", "clientAuth"}}, &identity_);
}

}  // namespace kstage
