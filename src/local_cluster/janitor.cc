#include "local_cluster/janitor.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

namespace kstage {

Result<std::unique_ptr<Janitor>> Janitor::Hire(const std::function<void()>& clean_up) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return Fail("cannot make a socket: {}", SystemMessage());
  const UniqueFd watched(ends[0]);
  UniqueFd lifeline(ends[1]);
  const pid_t pid = fork();
  if (pid < 0) return Fail("cannot start a process: {}", SystemMessage());
  if (pid > 0) return std::make_unique<Janitor>(pid, std::move(lifeline));
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, SIG_IGN);
  setsid();
  close(lifeline.get());
  char dismissal = 0;
  if (TEMP_FAILURE_RETRY(read(watched.get(), &dismissal, 1)) != 1) clean_up();
  _exit(0);
}

Janitor::~Janitor() {
  // Closing would not do, as a janitor that was hired later has a copy.
  shutdown(lifeline_.get(), SHUT_WR);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void Janitor::Dismiss() const { send(lifeline_.get(), "", 1, MSG_NOSIGNAL); }

}  // namespace kstage
