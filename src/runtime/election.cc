#include "runtime/election.h"

#include <utility>

#include "base/log.h"
#include "runtime/lease.h"

namespace kstage {
namespace {

constexpr std::chrono::seconds kDuration = 15s;
constexpr Duration kRenewAfter = 4s;
constexpr Duration kStepDownAfter = 12s;

}  // namespace

Election::Election(Runtime& runtime, const ObjectKey& lease, const std::string& identity,
                   std::function<void()> on_change)
    : runtime_(runtime),
      key_(lease),
      identity_(identity),
      on_change_(std::move(on_change)),
      times_(runtime.executor()),
      timer_(runtime.executor()),
      controller_(runtime, "election of " + std::string(lease.name.str()), Priority::kUrgent,
                  std::bind_front(&Election::Reconcile, this)),
      leases_(runtime.cache().Open(kLease, {.ns = std::string(lease.ns.str()),
                                            .subset = Subset::Named(lease.name.str())}),
              {.on_change =
                   [this](const ObjectKey& key, const Value& before, const Value& after) {
                     times_.Observe(key, before, after);
                     timer_.After(0s, [this] { Update(); });
                   },
               .on_state = [this] { controller_.Wake(key_); }}) {
  controller_.Wake(key_);
}

Plan Election::Reconcile(const Visit& visit) {
  if (leases_->state() == Collection::State::kUnavailable) {
    Log(LogLevel::kError, "cannot compete for the Lease {}: {}", key_.ToString(),
        leases_->problem());
  }
  if (!leases_->synced()) return {};
  const Value& lease = leases_->Get(key_, visit.reader);
  const LeaseView view(lease);
  const Time now = runtime_.executor().Now();
  const Time due =
      view.holder() == identity_ ? times_.Renewed(lease) + kRenewAfter : times_.Expiry(lease);
  if (due > now) return {.revisit = due};
  return {.writes = {ClaimLease(key_, lease, identity_, kDuration, now)}};
}

void Election::Update() {
  const LeaseView lease(leases_->Find(key_));
  const bool was_leading = std::exchange(leading_, false);
  // A renewal may come after the time was up, and before the timer that says so.
  const bool lapsed = was_leading && until_ <= runtime_.executor().SteadyNow();
  const Time end = SaturatingAdd(times_.Renewed(leases_->Find(key_)), kStepDownAfter);
  until_ = SaturatingAdd(end, -runtime_.executor().clock_steps());
  leading_ = lease.holder() == identity_ && end > runtime_.executor().Now();
  if (leading_) timer_.At(end, [this] { Update(); });
  if (leading_ != was_leading) {
    Log(LogLevel::kInfo, "{} the Lease {}", leading_ ? "took" : "no longer holding",
        key_.ToString());
  }
  if (std::exchange(rival_, lease.holder()) != lease.holder() && rival_ != identity_ &&
      !rival_.str().empty()) {
    Log(LogLevel::kInfo, "{} holds the Lease {}, so this instance stands by", rival_.str(),
        key_.ToString());
  }
  if (leading_ != was_leading || lapsed) on_change_();
}

void Election::Resign() {
  const Value& lease = leases_->Find(key_);
  if (LeaseView(lease).holder() != identity_) return;
  runtime_.writer().Execute({ReleaseLease(lease)}, Priority::kUrgent, [](auto&&) {});
}

}  // namespace kstage
