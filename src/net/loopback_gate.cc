#include "net/loopback_gate.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cstdio>
#include <thread>

#include "net/unique_fd.h"
#include "net/url.h"

namespace kstage {
namespace {

// Relative, since a socket's path may have only about a hundred bytes.
constexpr std::string_view kSocket = "gate.sock";

bool SendAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (size < 0) return false;
    bytes.remove_prefix(size);
  }
  return true;
}

// It reads nothing beyond the request.
Result<HostPort> ReadTarget(int client) {
  constexpr size_t kLongestRequest = 4096;
  constexpr std::string_view kMethod = "CONNECT ";
  std::string request;
  for (char byte = 0; !request.ends_with("\r\n\r\n"); request += byte) {
    if (request.size() > kLongestRequest || read(client, &byte, 1) != 1) return Fail("no request");
  }
  if (!request.starts_with(kMethod)) return Fail("not a CONNECT request");
  request.erase(0, kMethod.size());
  return HostPort::Parse(request.substr(0, request.find(' ')));
}

Result<UniqueFd> Dial(const HostPort& target) {
  if (target.host != "localhost" && target.host != "127.0.0.1")
    return Fail("a local cluster dials only loopback, and this address is simulated");
  UniqueFd server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(target.port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    return Fail("{}", SystemMessage());
  const int on = 1;
  setsockopt(server.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return server;
}

// An orderly end is passed on; any other ends both directions.
void Pump(int from, int to) {
  std::array<char, 32768> buffer;
  ssize_t size = 0;
  do {
    size = TEMP_FAILURE_RETRY(read(from, buffer.data(), buffer.size()));
  } while (size > 0 && SendAll(to, {buffer.data(), static_cast<size_t>(size)}));
  shutdown(to, size == 0 ? SHUT_WR : SHUT_RDWR);
  if (size != 0) shutdown(from, SHUT_RDWR);
}

void Serve(const UniqueFd& client) {
  const Result<UniqueFd> server = ReadTarget(client.get()).and_then(Dial);
  if (!server) {
    // The API server shows the status line to its own client.
    SendAll(client.get(),
            fmt::format("HTTP/1.1 502 {}\r\ncontent-length: 0\r\n\r\n", server.error().message));
    return;
  }
  if (!SendAll(client.get(), "HTTP/1.1 200 OK\r\n\r\n")) return;
  const std::jthread answers(Pump, server->get(), client.get());
  Pump(client.get(), server->get());
}

}  // namespace

std::string GateConfiguration() {
  return fmt::format(R"(apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection:
    proxyProtocol: HTTPConnect
    transport:
      uds:
        udsName: {}
)",
                     kSocket);
}

Result<> RunLoopbackGate() {
  const UniqueFd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  kSocket.copy(address.sun_path, kSocket.size());
  unlink(address.sun_path);
  if (bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    return Fail("cannot listen on {}: {}", kSocket, SystemMessage());
  }
  while (true) {
    UniqueFd client(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (client) {
      std::thread([client = std::move(client)] { Serve(client); }).detach();
    } else {
      std::fputs(fmt::format("cannot accept a connection: {}\n", SystemMessage()).c_str(), stderr);
      std::this_thread::sleep_for(std::chrono::seconds(1));
    }
  }
}

}  // namespace kstage
