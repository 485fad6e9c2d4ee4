#include "net/janitor.h"

#include <sys/socket.h>

#include <csignal>

namespace kstage {

Result<std::unique_ptr<Janitor>> Janitor::Hire(const std::function<void()>& clean_up, Files files) {
  KSTAGE_ASSIGN(auto ends, SocketPair());
  auto& [watched, lifeline] = ends;
  const auto stand_by = [&] {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(signal, SIG_IGN);
    setsid();
    close(lifeline.get());
    dup2(watched.get(), STDIN_FILENO);
    if (files == Files::kOnlyOutput) CloseFilesFrom(3);
    if (char dismissal = 0; TEMP_FAILURE_RETRY(read(STDIN_FILENO, &dismissal, 1)) != 1) clean_up();
  };
  KSTAGE_ASSIGN(std::unique_ptr<ChildProcess> copy, ChildProcess::Fork(stand_by));
  return std::make_unique<Janitor>(std::move(copy), std::move(lifeline));
}

Janitor::~Janitor() {
  // Closing would not do, as a janitor that was hired later has a copy.
  shutdown(lifeline_.get(), SHUT_WR);
  copy_->Wait(Duration::max());
}

void Janitor::Dismiss() const { send(lifeline_.get(), "", 1, MSG_NOSIGNAL); }

}  // namespace kstage
