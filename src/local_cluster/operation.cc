#include "local_cluster/operation.h"

#include <csignal>

#include "cluster/remote/remote_cluster.h"

namespace kstage {

Operation::Operation() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    loop_.OnSignal(signal, [this] { interrupted_ = true; });
}

Result<> Operation::Check() const {
  if (interrupted_) return Fail("interrupted");
  if (loop_.Now() >= deadline_) return Fail("the time of --timeout is up");
  return {};
}

std::unique_ptr<Session> Operation::Connect(ClientConfig config) {
  return std::make_unique<Session>(loop_, std::make_unique<RemoteCluster>(loop_, std::move(config)),
                                   SessionOptions{.retries = Retries::kWhenTransient,
                                                  .patience = Duration::max(),
                                                  .check = [this] { return Check(); }});
}

Result<> Operation::Pause(Duration time) {
  loop_.RunUntil([&] { return interrupted_; }, loop_.Now() + time);
  return Check();
}

void Operation::Resume() {
  interrupted_ = false;
  deadline_ = Time::max();
}

}  // namespace kstage
