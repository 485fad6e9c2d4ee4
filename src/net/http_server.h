#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "base/result.h"
#include "net/event_loop.h"
#include "net/http_message.h"
#include "net/http_reply.h"
#include "net/tls_context.h"

namespace kstage {

class TcpListener;

struct ServerRequest : HttpRequest {
  bool over_tls = false;
  // Null unless the client has a certificate from one of the server's authorities.
  std::shared_ptr<const TlsSubject> client;
};

struct HttpServerOptions {
  // "host:port". An empty host means every address, and port 0 any free port.
  std::string address;
  // PEM files. With both, the port serves TLS as well as plain HTTP.
  std::string tls_certificate_file;
  std::string tls_key_file;
  // Serves TLS when neither file is given.
  TlsIdentity default_identity;
  // The authorities whose certificates make a client authenticated. It needs TLS.
  std::string client_ca_file;
  // The same in PEM, when no file is given.
  std::string default_client_authorities;
  bool http2 = false;

  // Sees the head of a request whose body has yet to arrive. If it answers, the body is not kept.
  std::function<std::optional<HttpResponse>(const ServerRequest& head)> screen;

  size_t max_body_size = size_t{1} << 20;
  // Of all unfinished bodies together. Beyond it, the oldest connections with one are closed.
  size_t max_buffered_size = size_t{32} << 20;
  // Beyond it, the oldest connection is closed.
  size_t max_connections = 512;
  // For a client to send its next request and take the answer.
  Duration timeout = 90s;
  // Beyond it, a reply that is a feed or a session becomes a 503. A connection that has one does
  // not count as a connection.
  size_t max_sessions = 256;
};

// The status line and the headers of a response, with the empty line after them.
std::string FormatHead(int status, const HttpHeaders& headers);
// A small server of HTTP/1.1 and HTTP/2. It serves until it is destroyed.
class HttpServer {
 public:
  // Runs on the loop, and must not destroy the server. For HEAD, the body is dropped.
  using Handler = std::function<HttpReply(const ServerRequest&)>;

  // Blocks to read the files and to resolve the host.
  static Result<std::unique_ptr<HttpServer>> Listen(EventLoop& loop, HttpServerOptions options,
                                                    Handler handler);
  ~HttpServer();

  uint16_t port() const;
  bool on_loopback() const;

 private:
  class Connection;

  HttpServer(EventLoop& loop, HttpServerOptions options, Handler handler);
  void MakeRoomForBodyOf(const Connection& connection);
  void Accept(std::unique_ptr<ByteStream> stream);

  EventLoop& loop_;
  HttpServerOptions options_;
  Handler handler_;
  std::optional<TlsContext> tls_;
  size_t buffered_ = 0;
  size_t open_replies_ = 0;  // Feeds and sessions.
  std::list<std::unique_ptr<Connection>> connections_;
  std::list<std::unique_ptr<Connection>> sessions_;
  std::unique_ptr<TcpListener> listener_;
};

}  // namespace kstage
