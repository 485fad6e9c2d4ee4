#pragma once

#include <memory>

#include "cluster/client/session.h"
#include "cluster/remote/client_config.h"
#include "net/event_loop.h"

namespace kstage {

// The event loop of a command that blocks. From its creation, SIGINT, SIGTERM and SIGHUP make every
// wait fail instead of ending the process, so that the command can put things in order.
class Operation {
 public:
  Operation();

  EventLoop& loop() { return loop_; }
  // Waits fail once this much time has passed.
  void LimitTo(Duration time) { deadline_ = SaturatingAdd(loop_.Now(), time); }

  // Fails if it is interrupted, or out of time.
  Result<> Pause(Duration time);
  // The session's waits fail in the same way.
  std::unique_ptr<Session> Connect(ClientConfig config);
  // Allows waits again, for the work of putting things in order.
  void Resume();

 private:
  Result<> Check() const;

  EventLoop loop_;
  Time deadline_ = Time::max();
  bool interrupted_ = false;
};

}  // namespace kstage
