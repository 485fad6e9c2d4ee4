#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <cstdint>

#include "base/executor.h"
#include "base/time.h"
#include "runtime/write.h"

namespace kstage {

// Reads a Lease, which may be null.
class LeaseView {
 public:
  explicit LeaseView(const Value& lease) : spec_(lease["spec"]) {}

  const Value& holder() const { return spec_["holderIdentity"]; }
  int64_t transitions() const { return spec_["leaseTransitions"].integer(); }
  Time renewed() const { return ParseTime(spec_["renewTime"].str()).value_or(Time()); }
  Duration duration() const {
    return std::chrono::seconds(spec_["leaseDurationSeconds"].integer());
  }
  // A Lease without a holder, a time or a duration has long expired.
  Time expiry() const;

 private:
  const Value& spec_;
};

// When the Leases of one namespace were renewed and expire, by our clock as it is now. A renewal
// keeps its age when that clock is set, and one with a time in the future counts from its arrival.
class LeaseTimes {
 public:
  explicit LeaseTimes(const Executor& executor) : executor_(executor) {}

  // To be told of every change.
  void Observe(const ObjectKey& key, const Value& before, const Value& after);

  Time Renewed(const Value& lease) const;
  Time Expiry(const Value& lease) const;

 private:
  const Executor& executor_;
  // By name, on the steady clock.
  absl::flat_hash_map<Value, Time> renewed_;
};

// Takes or renews the Lease `key`, unless it is no longer `lease` by then. Null stands for none.
Write ClaimLease(const ObjectKey& key, const Value& lease, const Value& holder,
                 std::chrono::seconds duration, Time now);

// Lets a successor have the Lease before it expires.
Write ReleaseLease(const Value& lease);

}  // namespace kstage
