#include "stage/contest.h"

#include <algorithm>
#include <numeric>
#include <optional>

#include "stage/active_stage.h"
#include "stage/timing.h"

namespace kstage::stage {
namespace {

using Hold = Contest::Hold;

// A Stage that has a claim on the lane: to hold it, or else to enter the draw.
struct Claim {
  Contender contender;
  Hold hold = Hold::kNone;

  int64_t priority() const { return contender.evaluation.stage().priority.value_or(0); }
};

// Holds fail closed.
bool StandsDespite(const Fault& fault, Claim& claim) {
  Evaluation& evaluation = claim.contender.evaluation;
  if (!evaluation.active().suspended()) evaluation.active().ReportFault(fault, evaluation.target());
  claim.hold = Hold::kInDoubt;
  return claim.priority() > 0;
}

// Gives the claim its weight, and says whether it still stands.
bool Weigh(Claim& claim) {
  Evaluation& evaluation = claim.contender.evaluation;
  const Result<int64_t> weight = WeightOf(evaluation);
  if (!weight) return StandsDespite({weight.error(), &evaluation.stage().weight_from->path}, claim);
  claim.contender.weight = *weight;
  return true;
}

std::optional<Claim> ClaimOf(ActiveStage& stage, const Occasion& occasion,
                             const std::function<bool(Evaluation&)>& rests) {
  Claim claim{.contender = {.evaluation = Evaluation(stage, occasion)}};
  const Conjunction match = claim.contender.evaluation.Match();
  if (match.refuted()) return std::nullopt;
  if (match.fault()) {
    if (!StandsDespite(*match.fault(), claim)) return std::nullopt;
  } else if (stage.stage().only_holds()) {
    claim.hold = Hold::kByStage;
  } else if (rests(claim.contender.evaluation)) {
    claim.hold = Hold::kResting;
    if (claim.priority() <= 0 && (!Weigh(claim) || claim.contender.weight <= 0))
      return std::nullopt;
  }
  return claim;
}

}  // namespace

Contest Judge(std::span<ActiveStage* const> lane, const Occasion& occasion,
              const std::function<bool(Evaluation&)>& rests) {
  for (const ActiveStage* stage : lane) {
    if (stage->waiting()) return {.hold = Hold::kWaiting, .holder = stage};
  }
  std::vector<Claim> claims;
  for (ActiveStage* stage : lane) {
    if (auto claim = ClaimOf(*stage, occasion, rests)) claims.push_back(*std::move(claim));
  }
  // A lone match wins whatever its weight, so that is not even computed.
  if (claims.size() > 1) {
    std::vector<Claim> weighed;
    for (Claim& claim : claims) {
      if (claim.hold != Hold::kNone || Weigh(claim)) weighed.push_back(std::move(claim));
    }
    claims = std::move(weighed);
  }
  if (claims.empty()) return {};

  const int64_t top = std::ranges::max_element(claims, {}, &Claim::priority)->priority();
  Contest contest;
  for (Claim& claim : claims) {
    if (claim.priority() < top) continue;
    if (claim.hold != Hold::kNone) {
      return {.hold = claim.hold, .holder = &claim.contender.evaluation.active()};
    }
    contest.contenders.push_back(std::move(claim.contender));
  }
  return contest;
}

std::vector<double> Shares(std::span<const Contender> contenders) {
  const int64_t top = std::ranges::max_element(contenders, {}, &Contender::weight)->weight;
  std::vector<double> shares;
  for (const Contender& contender : contenders) {
    const int64_t even = top < 0 || contender.weight == 0 ? 1 : 0;
    shares.push_back(static_cast<double>(top > 0 ? std::max<int64_t>(contender.weight, 0) : even));
  }
  return shares;
}

size_t Draw(std::span<const Contender> contenders, Random random) {
  if (contenders.size() == 1) return 0;
  std::vector<double> bounds = Shares(contenders);
  std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
  const auto winner = std::ranges::upper_bound(bounds, random.Fraction() * bounds.back());
  return std::min<size_t>(winner - bounds.begin(), bounds.size() - 1);
}

}  // namespace kstage::stage
