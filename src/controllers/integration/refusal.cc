#include "controllers/integration/refusal.h"

#include <algorithm>

#include "controllers/integration/api.h"

namespace kstage::camel {

std::optional<Refusal> Refusal::Of(const PlanResult& result, Time now) {
  if (result.outcome != PlanResult::Outcome::kFailed || result.error.transient() ||
      result.remaining.empty() || result.remaining.front().kind == kIntegration) {
    return std::nullopt;
  }
  return Refusal{result.remaining.front(), result.error.message, now + 30s};
}

bool Refusal::IsOfOneAmong(std::span<const Write> writes) const {
  // A kit's name is a hash of what it holds, while its labels follow its creator's version.
  return std::ranges::any_of(writes, [&](const Write& other) {
    return other.kind == write.kind && other.key == write.key &&
           (other.body == write.body || other.kind == kKit);
  });
}

std::string Refusal::Describe() const {
  return fmt::format("the API server refused {} {}: {}", write.kind.kind, write.key.ToString(),
                     reason);
}

}  // namespace kstage::camel
