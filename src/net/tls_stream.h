#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "net/byte_stream.h"
#include "net/tls_context.h"

struct ssl_st;

namespace kstage {

// TLS over any other stream. Its listener also runs when the handshake completes; nothing may be
// written before that.
class TlsStream final : public ByteStream {
 public:
  // `server_name`, a DNS name or an IP address, is what the server's certificate must be for.
  static std::unique_ptr<TlsStream> Connect(EventLoop& loop, std::unique_ptr<ByteStream> transport,
                                            const TlsContext& context,
                                            const std::string& server_name, bool offer_http2);
  static std::unique_ptr<TlsStream> Accept(EventLoop& loop, std::unique_ptr<ByteStream> transport,
                                           const TlsContext& context);
  TlsStream(EventLoop& loop, std::unique_ptr<ByteStream> transport, const TlsContext& context);

  bool established() const { return established_; }
  bool speaks_http2() const;
  // Null unless the peer has shown a certificate from an authority that the context trusts.
  std::shared_ptr<const TlsSubject> VerifiedPeer() const;

  void Write(std::string_view bytes) override;
  bool congested() const override { return transport_->congested(); }
  void EndOutput() override;

 private:
  void ResumeInput() override;
  void Pump();
  void Decrypt();
  void Flush();
  std::string Failure() const;

  std::unique_ptr<ByteStream> transport_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  std::string server_name_;
  bool established_ = false;
};

}  // namespace kstage
