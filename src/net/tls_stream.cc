#include "net/tls_stream.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <new>

#include "net/url.h"

namespace kstage {

TlsStream::TlsStream(EventLoop& loop, std::unique_ptr<ByteStream> transport,
                     const TlsContext& context)
    : ByteStream(loop), transport_(std::move(transport)), ssl_(SSL_new(context.get()), SSL_free) {
  if (!ssl_) throw std::bad_alloc();
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  transport_->Listen([this] { Pump(); });
}

std::unique_ptr<TlsStream> TlsStream::Connect(EventLoop& loop,
                                              std::unique_ptr<ByteStream> transport,
                                              const TlsContext& context,
                                              const std::string& server_name, bool offer_http2) {
  auto stream = std::make_unique<TlsStream>(loop, std::move(transport), context);
  SSL* ssl = stream->ssl_.get();
  stream->server_name_ = server_name;
  // The dot that ends a full name is in neither a certificate nor the name that is sent.
  std::string host = server_name;
  if (host.size() > 1 && host.ends_with('.')) host.pop_back();
  SSL_set_connect_state(ssl);
  X509_VERIFY_PARAM* checks = SSL_get0_param(ssl);
  X509_VERIFY_PARAM_set_hostflags(
      checks, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  const bool named = ParseIpAddress(server_name)
                         ? X509_VERIFY_PARAM_set1_ip_asc(checks, server_name.c_str()) == 1
                         : X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size()) == 1 &&
                               SSL_set_tlsext_host_name(ssl, host.c_str()) == 1;
  if (!named) stream->End(Fail("{:?} is not a valid server name", server_name));
  const std::string_view protocols = offer_http2 ? "\2h2\10http/1.1" : "\10http/1.1";
  SSL_set_alpn_protos(ssl, reinterpret_cast<const unsigned char*>(protocols.data()),
                      protocols.size());
  return stream;
}

std::unique_ptr<TlsStream> TlsStream::Accept(EventLoop& loop, std::unique_ptr<ByteStream> transport,
                                             const TlsContext& context) {
  auto stream = std::make_unique<TlsStream>(loop, std::move(transport), context);
  SSL_set_accept_state(stream->ssl_.get());
  return stream;
}

bool TlsStream::speaks_http2() const {
  const unsigned char* protocol = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl_.get(), &protocol, &size);
  return std::string_view(reinterpret_cast<const char*>(protocol), size) == "h2";
}

std::shared_ptr<const TlsSubject> TlsStream::VerifiedPeer() const {
  const X509* certificate = SSL_get0_peer_certificate(ssl_.get());
  if (!established_ || certificate == nullptr || SSL_get_verify_result(ssl_.get()) != X509_V_OK)
    return nullptr;
  auto subject = std::make_shared<TlsSubject>();
  const X509_NAME* name = X509_get_subject_name(certificate);
  for (int i = 0; i < X509_NAME_entry_count(name); ++i) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(name, i);
    const ASN1_STRING* data = X509_NAME_ENTRY_get_data(entry);
    std::string text(reinterpret_cast<const char*>(ASN1_STRING_get0_data(data)),
                     ASN1_STRING_length(data));
    const int attribute = OBJ_obj2nid(X509_NAME_ENTRY_get_object(entry));
    if (attribute == NID_commonName) {
      subject->common_name = std::move(text);
    } else if (attribute == NID_organizationName) {
      subject->organizations.push_back(std::move(text));
    }
  }
  return subject;
}

void TlsStream::Write(std::string_view bytes) {
  size_t written = 0;
  if (SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &written) != 1) {
    End(Fail("{}", Failure()));
  }
  Flush();
}

void TlsStream::EndOutput() {
  SSL_shutdown(ssl_.get());
  ERR_clear_error();
  Flush();
  if (!congested()) transport_->EndOutput();
}

void TlsStream::ResumeInput() {
  transport_->Listen([this] { Pump(); });
}

void TlsStream::Pump() {
  // Whatever woke us, such as room for output, may matter to our own listener.
  Notify();
  // The transport's end is passed on even if our input is full, as little can be left before it.
  if (end() || (!wants_input() && !transport_->end())) return;
  // In slices, so that the library's copy stays small, and in the processor's cache.
  do {
    const std::string_view slice = transport_->input().substr(0, SSL3_RT_MAX_PLAIN_LENGTH);
    BIO_write(SSL_get_rbio(ssl_.get()), slice.data(), static_cast<int>(slice.size()));
    transport_->Consume(slice.size());
    Decrypt();
  } while (!end() && !transport_->input().empty());
  Flush();
  if (transport_->end()) End(*transport_->end());
}

void TlsStream::Decrypt() {
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> buffer;
  size_t size = 0;
  ERR_clear_error();
  while (SSL_read_ex(ssl_.get(), buffer.data(), buffer.size(), &size) == 1) {
    AddInput({buffer.data(), size});
    established_ = true;
    if (BIO_pending(SSL_get_rbio(ssl_.get())) == 0 && SSL_has_pending(ssl_.get()) == 0) return;
  }
  established_ = established_ || SSL_is_init_finished(ssl_.get()) == 1;
  const int error = SSL_get_error(ssl_.get(), 0);
  if (error == SSL_ERROR_ZERO_RETURN) {
    End({});
  } else if (error != SSL_ERROR_WANT_READ) {
    End(Fail("{}", Failure()));
  }
}

void TlsStream::Flush() {
  BIO* output = SSL_get_wbio(ssl_.get());
  char* bytes = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(output, &bytes));
  if (size == 0) return;
  transport_->Write({bytes, size});
  // Resetting would wipe the whole buffer, however little of it is in use.
  BIO_seek(output, size);
}

std::string TlsStream::Failure() const {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  const std::string cause = TakeOpenSslError();
  if (reason == SSL_R_WRONG_VERSION_NUMBER || reason == SSL_R_PACKET_LENGTH_TOO_LONG) {
    return "it does not speak TLS; should the URL start with http://?";
  }
  if (reason != SSL_R_CERTIFICATE_VERIFY_FAILED) return "TLS failed: " + cause;
  const long verdict = SSL_get_verify_result(ssl_.get());
  if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH) {
    return fmt::format("its certificate is not valid for {}", server_name_);
  }
  return fmt::format("its certificate is not trusted: {}", X509_verify_cert_error_string(verdict));
}

}  // namespace kstage
