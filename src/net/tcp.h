#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "net/byte_stream.h"
#include "net/event_loop.h"
#include "net/url.h"

namespace kstage {

// Resolves a host and connects to the first of its addresses that answers. `done` runs once, as a
// task, and may destroy the connector; destroying it earlier abandons the attempt.
class TcpConnector {
 public:
  using Done = std::move_only_function<void(Result<std::unique_ptr<ByteStream>>)>;

  TcpConnector(EventLoop& loop, const HostPort& address, Done done);

 private:
  void OnResolved(const Result<std::string>& addresses);
  void TryNext();
  void OnConnected();

  EventLoop& loop_;
  uint16_t port_;
  Done done_;
  std::deque<std::string> addresses_;
  std::unique_ptr<Descriptor> socket_;
  std::string last_failure_;
  Timer patience_;
  Lifetime lifetime_;
};

// Never waits: a server whose backlog is full counts as unreachable.
Result<std::unique_ptr<ByteStream>> ConnectToUnixSocket(EventLoop& loop, const std::string& path);

// Accepts connections until it is destroyed, which must not happen inside `on_connection`.
class TcpListener {
 public:
  using OnConnection = std::function<void(std::unique_ptr<ByteStream>)>;

  // An empty host means every address, and port 0 any free port. Resolving a name blocks.
  static Result<std::unique_ptr<TcpListener>> Listen(EventLoop& loop, const HostPort& address,
                                                     OnConnection on_connection);
  TcpListener(EventLoop& loop, UniqueFd listening, OnConnection on_connection);

  uint16_t port() const;
  bool on_loopback() const;

 private:
  void Accept();

  EventLoop& loop_;
  Descriptor socket_;
  OnConnection on_connection_;
  Timer retry_;
};

// The port that a socket is bound to.
uint16_t LocalPort(int socket);

}  // namespace kstage
