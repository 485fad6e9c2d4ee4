#pragma once

#include <chrono>
#include <cstdint>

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
  // A Lease without a holder, a time or a duration has long expired.
  Time expiry() const;

 private:
  const Value& spec_;
};

// Takes or renews the Lease `key`, unless it is no longer `lease` by then. Null stands for none.
Write ClaimLease(const ObjectKey& key, const Value& lease, const Value& holder,
                 std::chrono::seconds duration, Time now);

// Lets a successor have the Lease before it expires.
Write ReleaseLease(const Value& lease);

}  // namespace kstage
