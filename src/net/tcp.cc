#include "net/tcp.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <vector>

namespace kstage {
namespace {

// How long one address of several may stay silent before the next is tried.
constexpr Duration kPatience = 3s;

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Result<AddressList> LookUp(const std::string& host, uint16_t port, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  const int status = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &list);
  if (status != 0) return Fail("cannot resolve {}: {}", host, gai_strerror(status));
  return AddressList(list, freeaddrinfo);
}

// The host's addresses, separated by spaces.
Result<std::string> Resolve(const std::string& host) {
  KSTAGE_ASSIGN(const AddressList list, LookUp(host, 0, 0));
  std::string addresses;
  for (const addrinfo* entry = list.get(); entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0,
                NI_NUMERICHOST);
    addresses.append(text.data()).append(" ");
  }
  return addresses;
}

void SetOption(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

UniqueFd NewSocket(const addrinfo& address) {
  return UniqueFd(socket(address.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

Result<UniqueFd> StartConnecting(const std::string& ip, uint16_t port) {
  KSTAGE_ASSIGN(const AddressList address, LookUp(ip, port, AI_NUMERICHOST));
  UniqueFd fd = NewSocket(*address);
  if (!fd ||
      (connect(fd.get(), address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)) {
    return Fail("{}", SystemMessage());
  }
  return fd;
}

Result<UniqueFd> StartListening(const std::string& host, uint16_t port) {
  KSTAGE_ASSIGN(const AddressList list, LookUp(host, port, 0));
  // Of a name's addresses, clients are likeliest to reach the IPv4 one.
  const addrinfo* address = list.get();
  while (address->ai_family != AF_INET && address->ai_next != nullptr) address = address->ai_next;
  UniqueFd fd = NewSocket(*address);
  if (!fd) return Fail("{}", SystemMessage());
  SetOption(fd.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  if (address->ai_family == AF_INET6) SetOption(fd.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (bind(fd.get(), address->ai_addr, address->ai_addrlen) != 0 ||
      listen(fd.get(), SOMAXCONN) != 0) {
    return Fail("{}", SystemMessage());
  }
  return fd;
}

bool MustWait() { return errno == EAGAIN || errno == EINTR; }

class TcpStream final : public ByteStream {
 public:
  TcpStream(EventLoop& loop, std::unique_ptr<Descriptor> socket)
      : ByteStream(loop), socket_(std::move(socket)) {
    const int fd = socket_->fd();
    SetOption(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    // HTTP/1.1 has no other way to notice that a quiet peer is gone.
    SetOption(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    SetOption(fd, IPPROTO_TCP, TCP_KEEPIDLE, 15);
    SetOption(fd, IPPROTO_TCP, TCP_KEEPINTVL, 5);
    SetOption(fd, IPPROTO_TCP, TCP_KEEPCNT, 3);
    ResumeInput();
  }

  void Write(std::string_view bytes) override {
    if (congested()) {
      output_ += bytes;
      return;
    }
    output_ = bytes.substr(SendSome(bytes));
    if (congested()) AwaitRoom();
  }

  bool congested() const override { return !output_.empty(); }
  void EndOutput() override { shutdown(socket_->fd(), SHUT_WR); }

 private:
  void ResumeInput() override {
    if (std::exchange(reading_, true)) return;
    socket_->WhenReadable([this] {
      reading_ = false;
      Receive();
      if (wants_input()) ResumeInput();
    });
  }

  void Receive() {
    std::array<char, size_t{128} << 10> buffer;
    const ssize_t size = recv(socket_->fd(), buffer.data(), buffer.size(), 0);
    if (size > 0) {
      AddInput({buffer.data(), static_cast<size_t>(size)});
    } else if (size == 0) {
      End({});
    } else if (!MustWait()) {
      End(Fail("{}", SystemMessage()));
    }
  }

  // Returns how many bytes are dealt with. A broken socket takes them all: reading will report
  // the break, after whatever the peer said before it, unless reading is paused.
  size_t SendSome(std::string_view bytes) {
    const ssize_t size = send(socket_->fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (size >= 0) return size;
    if (MustWait()) return 0;
    if (!wants_input()) End(Fail("{}", SystemMessage()));
    shutdown(socket_->fd(), SHUT_RDWR);
    return bytes.size();
  }

  void AwaitRoom() {
    socket_->WhenWritable([this] {
      output_.erase(0, SendSome(output_));
      congested() ? AwaitRoom() : Notify();
    });
  }

  std::unique_ptr<Descriptor> socket_;
  bool reading_ = false;
  std::string output_;
};

}  // namespace

TcpConnector::TcpConnector(EventLoop& loop, const HostPort& address, Done done)
    : loop_(loop), port_(address.port), done_(std::move(done)), patience_(loop) {
  if (ParseIpAddress(address.host)) {
    loop.Post(lifetime_.Guard([this, host = address.host] { OnResolved(host); }));
    return;
  }
  loop.RunBlocking(
      [host = address.host] { return Resolve(host); },
      lifetime_.Guard([this](const Result<std::string>& found) { OnResolved(found); }));
}

void TcpConnector::OnResolved(const Result<std::string>& addresses) {
  if (addresses) {
    addresses_ = absl::StrSplit(*addresses, ' ', absl::SkipEmpty());
  } else {
    last_failure_ = addresses.error().message;
  }
  TryNext();
}

void TcpConnector::TryNext() {
  while (!addresses_.empty()) {
    Result<UniqueFd> fd = StartConnecting(addresses_.front(), port_);
    addresses_.pop_front();
    if (!fd) {
      last_failure_ = fd.error().message;
      continue;
    }
    socket_ = std::make_unique<Descriptor>(loop_, *std::move(fd));
    socket_->WhenWritable([this] { OnConnected(); });
    if (!addresses_.empty()) patience_.After(kPatience, [this] { TryNext(); });
    return;
  }
  socket_.reset();
  std::exchange(done_, nullptr)(Fail("{}", last_failure_));
}

void TcpConnector::OnConnected() {
  patience_.Cancel();
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket_->fd(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) {
    last_failure_ = SystemMessage(error);
    TryNext();
    return;
  }
  // The loop would be woken after each read by a descriptor that has once waited to be writable.
  if (UniqueFd fresh{fcntl(socket_->fd(), F_DUPFD_CLOEXEC, 0)})
    socket_ = std::make_unique<Descriptor>(loop_, std::move(fresh));
  std::exchange(done_, nullptr)(std::make_unique<TcpStream>(loop_, std::move(socket_)));
}

Result<std::unique_ptr<ByteStream>> ConnectToUnixSocket(EventLoop& loop, const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) return Fail("the path is too long for a socket");
  path.copy(address.sun_path, path.size());
  UniqueFd fd = NewSocket({.ai_family = AF_UNIX});
  if (!fd || connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return Fail("{}", SystemMessage());
  }
  return std::make_unique<TcpStream>(loop, std::make_unique<Descriptor>(loop, std::move(fd)));
}

Result<std::unique_ptr<TcpListener>> TcpListener::Listen(EventLoop& loop, const HostPort& address,
                                                         OnConnection on_connection) {
  Result<UniqueFd> fd = StartListening(address.host.empty() ? "::" : address.host, address.port);
  if (!fd && address.host.empty()) fd = StartListening("0.0.0.0", address.port);
  if (!fd) return Fail("cannot listen on {}: {}", address.ToString(), fd.error().message);
  return std::make_unique<TcpListener>(loop, *std::move(fd), std::move(on_connection));
}

TcpListener::TcpListener(EventLoop& loop, UniqueFd listening, OnConnection on_connection)
    : loop_(loop),
      socket_(loop, std::move(listening)),
      on_connection_(std::move(on_connection)),
      retry_(loop) {
  socket_.WhenReadable([this] { Accept(); });
}

uint16_t TcpListener::port() const { return LocalPort(socket_.fd()); }

bool TcpListener::on_loopback() const {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  getsockname(socket_.fd(), reinterpret_cast<sockaddr*>(&address), &size);
  if (address.ss_family == AF_INET6) {
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
  }
  const in_addr_t ip = ntohl(reinterpret_cast<const sockaddr_in&>(address).sin_addr.s_addr);
  return ip >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

void TcpListener::Accept() {
  UniqueFd fd(accept4(socket_.fd(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!fd && !MustWait()) {
    // Out of descriptors, most likely. The socket stays readable, so waiting on it would spin.
    retry_.After(100ms, [this] { Accept(); });
    return;
  }
  socket_.WhenReadable([this] { Accept(); });
  if (!fd) return;
  on_connection_(
      std::make_unique<TcpStream>(loop_, std::make_unique<Descriptor>(loop_, std::move(fd))));
}

uint16_t LocalPort(int socket) {
  // The port lies at the same place in the addresses of both families.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

}  // namespace kstage
