#include "net/dialer.h"

namespace kstage {

Dialer::Dialer(EventLoop& loop, Route route, Duration timeout, Done done)
    : loop_(loop), route_(std::move(route)), done_(std::move(done)), deadline_(loop) {
  if (route_.proxy && route_.proxy->scheme == "https") layers_.push_back(Layer::kProxyTls);
  if (route_.proxy && !route_.forwarded()) layers_.push_back(Layer::kTunnel);
  if (route_.server.scheme == "https") layers_.push_back(Layer::kServerTls);
  if (!route_.unix_socket.empty()) {
    deadline_.After(0s, [this] { OnConnected(ConnectToUnixSocket(loop_, route_.unix_socket)); });
    return;
  }
  connector_ = std::make_unique<TcpConnector>(
      loop, route_.proxy.value_or(route_.server).address,
      [this](Result<std::unique_ptr<ByteStream>> stream) { OnConnected(std::move(stream)); });
  deadline_.After(timeout, [this, timeout] {
    Finish(Fail("no {} within {}", stream_ ? "handshake" : "connection", FormatDuration(timeout)));
  });
}

void Dialer::OnConnected(Result<std::unique_ptr<ByteStream>> stream) {
  if (!stream) return Finish(std::unexpected(stream.error()));
  stream_ = *std::move(stream);
  StartLayer();
}

void Dialer::StartLayer() {
  if (layers_.empty()) {
    stream_->Listen(nullptr);
    const bool http2 = tls_ != nullptr ? tls_->speaks_http2() : !route_.unix_socket.empty();
    return Finish(Dialed{std::move(stream_), http2});
  }
  if (layers_.front() == Layer::kTunnel) {
    tunnel_ = TunnelHandshake::Start(*stream_, *route_.proxy, route_.server.address);
  } else {
    const bool to_server = layers_.front() == Layer::kServerTls;
    const std::string& name = !to_server                       ? route_.proxy->address.host
                              : route_.tls_server_name.empty() ? route_.server.address.host
                                                               : route_.tls_server_name;
    std::unique_ptr<TlsStream> tls = TlsStream::Connect(
        loop_, std::move(stream_), (to_server ? route_.tls : route_.proxy_tls).value(), name,
        to_server && route_.offers_http2);
    tls_ = tls.get();
    stream_ = std::move(tls);
  }
  stream_->Listen([this] { OnChange(); });
}

Result<bool> Dialer::LayerReady() {
  if (layers_.front() == Layer::kTunnel) return tunnel_->Advance(*stream_);
  if (!tls_->end()) return tls_->established();
  return Fail("{}{}", layers_.front() == Layer::kProxyTls ? "at the proxy, " : "",
              tls_->end_cause());
}

void Dialer::OnChange() {
  const Result<bool> ready = LayerReady();
  if (!ready) return Finish(std::unexpected(ready.error()));
  if (!*ready) return;
  layers_.pop_front();
  StartLayer();
}

void Dialer::Finish(Result<Dialed> result) {
  deadline_.Cancel();
  connector_.reset();
  stream_.reset();
  std::exchange(done_, nullptr)(std::move(result));
}

}  // namespace kstage
