#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/time.h"
#include "runtime/write.h"

namespace kstage::camel {

// A write to a child or a kit that the API server will not take as things are.
struct Refusal {
  // Nothing if the plan failed in a way that passes, or at the status.
  static std::optional<Refusal> Of(const PlanResult& result, Time now);

  // Whether the same is asked for again.
  bool IsOfOneAmong(std::span<const Write> writes) const;
  // Names the object, and gives the server's reason.
  std::string Describe() const;

  Write write;
  std::string reason;
  // A quota, a policy or a permission may have changed by then.
  Time retry;
};

}  // namespace kstage::camel
