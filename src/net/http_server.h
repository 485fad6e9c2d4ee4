#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "net/event_loop.h"
#include "net/http_message.h"
#include "net/tls_context.h"

namespace kstage {

class ByteStream;
class TcpListener;

struct HttpServerOptions {
  // "host:port". An empty host means every address, and port 0 any free port.
  std::string address;
  // PEM files. With both, the port serves TLS as well as plain HTTP.
  std::string tls_certificate_file;
  std::string tls_key_file;

  size_t max_body_size = size_t{1} << 20;
  // Beyond it, the oldest connection is closed.
  size_t max_connections = 512;
  // For a client to send its next request and take the answer.
  Duration timeout = 90s;
};

// A small HTTP/1.1 server with keep-alive. It serves until it is destroyed.
class HttpServer {
 public:
  // Runs on the loop, and must not destroy the server. For HEAD, the body is dropped.
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // Blocks to read the files and to resolve the host.
  static Result<std::unique_ptr<HttpServer>> Listen(EventLoop& loop, HttpServerOptions options,
                                                    Handler handler);
  ~HttpServer();

  uint16_t port() const;

 private:
  class Connection;

  HttpServer(EventLoop& loop, HttpServerOptions options, Handler handler);
  void Accept(std::unique_ptr<ByteStream> stream);

  EventLoop& loop_;
  HttpServerOptions options_;
  Handler handler_;
  std::optional<TlsContext> tls_;
  std::list<std::unique_ptr<Connection>> connections_;
  std::unique_ptr<TcpListener> listener_;
};

}  // namespace kstage
