#include "local_cluster/reserved_port.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include "net/tcp.h"

namespace kstage {

Result<ReservedPort> ReservedPort::Reserve() {
  ReservedPort port;
  port.socket_ = UniqueFd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int fd = port.socket_.get();
  const sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  const int on = 1;
  // Sharing is allowed only after binding, so that the port chosen is not already shared.
  if (bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) {
    return Fail("cannot reserve a loopback port: {}", SystemMessage());
  }
  port.number_ = LocalPort(fd);
  return port;
}

}  // namespace kstage
