#include "scenario/fault_hunt.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>

#include "base/file.h"
#include "base/random.h"

namespace kstage {
namespace {

using gateway::Fault;
using FaultList = std::vector<Fault>;

constexpr int kMostCuts = 30;
constexpr int kConfirmations = 3;

// With few kinds at a time, each is likelier to get through to a late request.
gateway::Odds OddsOf(uint64_t seed) {
  using enum gateway::FaultKind;
  Random random = Random(seed).Fork("odds");
  gateway::Odds odds{.seed = seed, .rate = 0.05 + 0.35 * random.Fraction()};
  while (odds.kinds.empty()) {
    for (const gateway::FaultKind kind : {kError, kConflict, kLostReply, kLag, kWatch, kCrash}) {
      if (random.Chance(0.4)) odds.kinds.insert(kind);
    }
  }
  return odds;
}

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// A pass would say more than is known.
void FailAsUntested(FaultHunt::Finding& finding, std::string_view why) {
  finding.outcome.failure = fmt::format("it passed, but {}", why);
  finding.outcome.report = fmt::format("  {}\n", finding.outcome.failure);
}

}  // namespace

FaultHunt::Finding FaultHunt::ByChance(uint64_t first_seed, uint64_t seeds,
                                       std::optional<double> rate,
                                       const std::vector<gateway::Only>& only) const {
  Finding finding;
  size_t faults = 0;
  int relaxed = 0;
  for (uint64_t seed = first_seed; seed - first_seed < seeds; ++seed) {
    gateway::Odds odds = OddsOf(seed);
    odds.rate = rate.value_or(odds.rate);
    odds.only = only;
    finding = {run_(seed, odds), seed};
    if (!finding.outcome.passed()) return finding;
    faults += finding.outcome.faults.size();
    finding.outcome.relaxed = relaxed = std::max(relaxed, finding.outcome.relaxed);
  }
  if (faults == 0)
    FailAsUntested(finding,
                   "no fault was drawn: give a larger --repeat or --fault-rate, or a wider --only");
  finding.summary = fmt::format("{}, {}", Counted(seeds, "seed"), Counted(faults, "fault"));
  return finding;
}

FaultHunt::Finding FaultHunt::AtCrashPoints(uint64_t seed,
                                            const std::vector<gateway::Only>& only) const {
  Finding finding{run_(seed, {}), seed};
  if (!finding.outcome.passed()) return finding;
  gateway::Odds odds{.only = only};
  odds.spared.insert("events");
  std::vector<gateway::Occasion> points = finding.outcome.landed;
  std::erase_if(points, [&](const gateway::Occasion& write) { return !odds.Exposes(write); });
  size_t reached = 0;
  for (const gateway::Occasion& point : points) {
    // The program races, and may not make that write each time.
    for (int attempt = 0; attempt < 2; ++attempt) {
      finding.outcome = run_(seed, FaultList{{point, gateway::Effect::kCrashAfter}});
      if (!finding.outcome.passed()) return finding;
      if (!finding.outcome.faults.empty()) break;
    }
    reached += finding.outcome.faults.size();
  }
  if (reached == 0) FailAsUntested(finding, "no program made a write to crash at");
  finding.summary = Counted(reached, "crash point");
  if (reached < points.size())
    finding.summary += fmt::format("; {} more did not come again", points.size() - reached);
  return finding;
}

FaultHunt::Finding FaultHunt::ByPlan(const gateway::PlanFile& plan, uint64_t runs) const {
  Finding finding{.seed = plan.seed};
  size_t most = 0;
  for (uint64_t run = 0; run < runs; ++run) {
    finding.outcome = run_(plan.seed, plan.faults);
    if (!finding.outcome.passed()) return finding;
    most = std::max(most, finding.outcome.faults.size());
  }
  if (most == 0) FailAsUntested(finding, "none of the plan's requests was made");
  finding.summary = fmt::format("{}, with {} of the plan's {}", Counted(runs, "run"), most,
                                Counted(plan.faults.size(), "fault"));
  return finding;
}

FaultHunt::Cause FaultHunt::CutDown(const Finding& failure) const {
  Cause cause{failure.outcome.faults};
  int cuts = 0;
  // If the run fails, those of the faults that happened become the cause.
  const auto still_fails = [&](const FaultList& fewer) {
    if (++cuts > kMostCuts || interrupted_()) return false;
    Outcome outcome = run_(failure.seed, fewer);
    if (outcome.passed() || interrupted_()) return false;
    cause.faults = std::move(outcome.faults);
    return true;
  };
  still_fails({});
  // Ever shorter stretches are left out, the latest first.
  for (size_t length = cause.faults.size(); length > 1;) {
    length = (std::min(length, cause.faults.size()) + 1) / 2;
    for (size_t end = cause.faults.size(); end > 0 && cause.faults.size() > length;) {
      const size_t begin = end - std::min(end, length);
      FaultList fewer = cause.faults;
      fewer.erase(fewer.begin() + static_cast<int>(begin), fewer.begin() + static_cast<int>(end));
      still_fails(fewer);
      end = std::min(begin, cause.faults.size());
    }
  }
  for (; !cause.faults.empty() && cause.tried < kConfirmations; ++cause.tried) {
    const bool passed = run_(failure.seed, cause.faults).passed();
    if (interrupted_()) break;
    if (!passed) ++cause.failed;
  }
  return cause;
}

Result<std::string> SavePlan(const gateway::PlanFile& plan) {
  std::string stem = plan.scenario.substr(0, 100);
  std::ranges::replace_if(stem, [](char c) { return !absl::ascii_isalnum(c) && c != '-'; }, '_');
  const std::string text = plan.ToYaml();
  for (int number = 1;; ++number) {
    std::string name = fmt::format("{}-{}.faults.yaml", stem, number);
    if (std::error_code ignored;
        std::filesystem::exists(name, ignored) && ReadFile(name).value_or("") != text)
      continue;
    KSTAGE_TRY(WriteFile(name, text));
    return name;
  }
}

}  // namespace kstage
