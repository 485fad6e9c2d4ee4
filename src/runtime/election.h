#pragma once

#include <functional>
#include <string>

#include "runtime/controller.h"
#include "runtime/lease.h"

namespace kstage {

// Competes for a Lease, so that one instance at a time does a job. A leader that cannot renew steps
// down some seconds before the Lease expires, so that its last writes land before a successor's.
class Election {
 public:
  // `on_change` is called from a task of its own, so it may start and destroy controllers.
  Election(Runtime& runtime, const ObjectKey& lease, const std::string& identity,
           std::function<void()> on_change);

  bool leading() const { return leading_ && runtime_.executor().SteadyNow() < until_; }
  // Hands over at once. For an instance that has stopped reconciling.
  void Resign();

 private:
  Plan Reconcile(const Visit& visit);
  void Update();

  Runtime& runtime_;
  ObjectKey key_;
  Value identity_;
  std::function<void()> on_change_;
  bool leading_ = false;
  Time until_;  // On the steady clock.
  LeaseTimes times_;
  Value rival_;
  Timer timer_;
  Controller controller_;
  Collection::Listener leases_;
};

}  // namespace kstage
