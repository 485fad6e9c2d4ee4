#include "net/reserved_port.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include "net/tcp.h"

namespace kstage {

Result<ReservedPort> ReservedPort::Reserve(uint16_t number) { return Bind(number, false); }
Result<ReservedPort> ReservedPort::Reclaim(uint16_t number) { return Bind(number, true); }

Result<ReservedPort> ReservedPort::Bind(uint16_t number, bool shared) {
  ReservedPort port;
  port.socket_ = UniqueFd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int fd = port.socket_.get();
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(number), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const auto share = [fd, on = 1] {
    return setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0;
  };
  // Sharing that is allowed only after binding ensures that the port is not already shared.
  if ((shared && !share()) ||
      bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 || !share()) {
    return Fail("cannot reserve the loopback port {}: {}", number, SystemMessage());
  }
  port.number_ = LocalPort(fd);
  return port;
}

}  // namespace kstage
