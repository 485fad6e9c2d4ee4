#include "scenario/fault_plan.h"

#include "base/random.h"

namespace kstage {
namespace {

// A real server gives 409 only to a write that names a version. One that did so again and again
// for the same version would be refusing the write, and the engine would rightly report that.
struct Conflicts {
  std::optional<ApiError> operator()(const ApiCall& call) {
    if (!call.is_write() || call.request->verb == Request::Verb::kCreate) return std::nullopt;
    const Value& version = call.request->body["metadata"]["resourceVersion"];
    if (version.is_null() || !random.Chance(rate) || !hit.emplace(version.str()).second) {
      return std::nullopt;
    }
    return ApiError{409, "Conflict", "injected fault: the object has been modified"};
  }

  double rate;
  Random random;
  std::set<std::string> hit;
};

}  // namespace

FaultPlan DrawFaults(uint64_t seed, const std::set<KindRef>& kinds) {
  Random random = Random(seed).Fork("faults");
  const auto up_to = [&](double most) { return most * random.Fraction(); };
  const LagRange brief{1ms, random.Between(2ms, 300ms)};
  FaultPlan plan{.faults = {.lag = {brief, brief, brief},
                            .error_rate = up_to(0.2),
                            .lost_reply_rate = up_to(0.2),
                            .half_delete_rate = 0.5 * random.Fork("deletes").Fraction(),
                            .watch_drop_rate = up_to(0.2),
                            .gone_rate = up_to(0.3)}};
  for (const KindRef& kind : kinds) {
    if (!random.Chance(0.3)) continue;
    // A list whose reply is slow is stale when it arrives.
    plan.faults.lag_by_kind[kind.kind] = {
        .request = brief, .reply = {0s, 2s}, .watch = {500ms, 3s}};
  }
  plan.faults.on_call = Conflicts{.rate = up_to(0.3), .random = random.Fork("conflicts")};
  // Short runs and long ones both meet a crash, at any of their writes.
  for (const uint64_t horizon : {random.Chance(0.5) ? 4 : 16, 16, 64, 256}) {
    using enum EmbeddedClient::Cut;
    plan.crashes.push_back({.write = static_cast<int64_t>(1 + random.Below(horizon)),
                            .cut = random.Chance(0.5) ? kBeforeItLands : kAfterItLands});
  }
  return plan;
}

}  // namespace kstage
