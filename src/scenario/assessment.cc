#include "scenario/assessment.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>
#include <utility>

#include "scenario/pattern.h"
#include "stage/selector_reader.h"
#include "value/json.h"

namespace kstage {
namespace {

using Lines = std::vector<std::string>;

class Variables final : public cel::Activation {
 public:
  Variables(cel::Datum self, const Evidence& evidence)
      : self_(std::move(self)), evidence_(evidence) {}

  Result<cel::Datum> Get(size_t slot) override {
    return slot == 0 ? self_ : evidence_.saved[slot - 1];
  }
  Time Now() override { return evidence_.now; }
  double RandomFraction() override { return random_.Fraction(); }

 private:
  cel::Datum self_;
  const Evidence& evidence_;
  Random random_{0};
};

// The value of each path, such as self.status.phase, that the text of a condition names.
void ShowFieldsRead(std::string_view source, const Value& self, Lines& lines) {
  const auto in_path = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; };
  std::set<std::string_view> shown;
  for (size_t at = 0; (at = source.find("self.", at)) != std::string_view::npos; ++at) {
    size_t end = at;
    while (end < source.size() && in_path(source[end])) ++end;
    std::string_view path = source.substr(at, end - at);
    if (source.substr(end).starts_with('(') || path.ends_with('.')) {
      path = path.substr(0, path.rfind('.'));
    }
    if (path == "self" || !shown.insert(path).second) continue;
    const Value* value = &self;
    for (const std::string_view field : absl::StrSplit(path.substr(5), '.'))
      value = &(*value)[field];
    lines.push_back(fmt::format("  {} is {}", path, value->is_null() ? "unset" : Shown(*value)));
  }
}

// Returns whether it could be evaluated.
bool CheckCondition(const ObjectQuery& objects, const Expectation& expectation, const Value& object,
                    const Evidence& evidence, Lines& lines) {
  Variables variables(cel::Datum::Borrow(object, objects.type()), evidence);
  const Result<bool> verdict = expectation.cel->Test(variables);
  if (verdict.value_or(false)) return true;
  lines.push_back(fmt::format("{} {}", stage::Condensed(expectation.cel_source),
                              verdict ? "is false" : "fails: " + verdict.error().message));
  ShowFieldsRead(expectation.cel_source, object, lines);
  return verdict.has_value();
}

void CheckSeen(const Value& states, std::span<const History::Version> versions, Lines& lines) {
  size_t reached = 0;
  for (const History::Version& version : versions) {
    if (version.object.is_null() || !MatchesPattern(states.at(reached), version.object)) continue;
    if (++reached == states.size()) return;
  }
  lines.push_back(fmt::format("seen[{}]: it was never {}{}", reached, Shown(states.at(reached)),
                              reached > 0 ? " after " + Shown(states.at(reached - 1)) : ""));
}

std::span<const History::Version> Since(const History::Versions& versions, uint64_t serial) {
  const auto later = std::ranges::upper_bound(versions, serial, {}, &History::Version::serial);
  return {later == versions.begin() ? later : later - 1, versions.end()};
}

// The selected objects, by whether they pass.
struct Tally {
  std::vector<Assessment::Suspect> passing;
  std::vector<Assessment::Suspect> failing;
  // Those that were selected once, and are gone or no longer are.
  std::vector<Assessment::Suspect> former;
  // Those for which the condition could not be evaluated.
  std::vector<Assessment::Suspect> erring;
};

// kErring is for an object that passes `match`, and for which the condition cannot be evaluated.
enum Verdict : size_t { kUnselected, kPassing, kFailing, kErring };

Verdict JudgeObject(const ObjectQuery& objects, const Expectation& expectation,
                    const History::Versions& versions, const Evidence& evidence, Lines& lines) {
  const auto selected = [&](const auto& version) { return objects.Selects(version.object); };
  // An object may pass through its states on its way out.
  const bool past_counts =
      !expectation.seen.is_null() && expectation.match.is_null() && !expectation.cel;
  const std::span<const History::Version> recent = Since(versions, evidence.since);
  if (past_counts ? std::ranges::none_of(recent, selected) : !selected(versions.back()))
    return kUnselected;
  const Value& object = versions.back().object;
  if (!expectation.match.is_null()) lines = PatternMismatches(expectation.match, object);
  const bool matches = lines.empty();
  if (expectation.cel && !CheckCondition(objects, expectation, object, evidence, lines) && matches)
    return kErring;
  if (!expectation.seen.is_null()) CheckSeen(expectation.seen, recent, lines);
  return lines.empty() ? kPassing : kFailing;
}

Tally TakeTally(const ObjectQuery& objects, const Expectation& expectation,
                const Evidence& evidence) {
  const auto selected = [&](const auto& version) { return objects.Selects(version.object); };
  Tally tally;
  for (const auto& [key, versions] : evidence.history.Of(objects.kind)) {
    Lines lines;
    const Verdict verdict = JudgeObject(objects, expectation, versions, evidence, lines);
    if (verdict == kUnselected) {
      if (std::ranges::any_of(versions, selected)) tally.former.push_back({key});
    } else {
      (verdict == kPassing  ? tally.passing
       : verdict == kErring ? tally.erring
                            : tally.failing)
          .push_back({key, lines});
    }
  }
  return tally;
}

bool IsEnough(const Expectation& expectation, int64_t passing, int64_t failing) {
  return expectation.count ? passing == *expectation.count : passing > 0 && failing == 0;
}

}  // namespace

bool Assessor::Passes(const Evidence& evidence) {
  if (!evidence.history.ProblemWith(objects_.kind).empty()) return false;
  if (!expectation_.about_objects) return true;
  const auto judge = [&](const History::Item* item) {
    Lines lines;
    const Verdict verdict = JudgeObject(objects_, expectation_, item->second, evidence, lines);
    const auto [known, is_new] = verdicts_.try_emplace(item, verdict);
    if (!is_new) --counts_[std::exchange(known->second, verdict)];
    ++counts_[verdict];
  };
  const std::vector<const History::Item*>& log = evidence.history.Log(objects_.kind);
  if (changes_seen_ && (!expectation_.cel || expectation_.cel->is_pure())) {
    std::ranges::for_each(std::span(log).subspan(*changes_seen_), judge);
  } else {
    for (const History::Item& item : evidence.history.Of(objects_.kind)) judge(&item);
  }
  changes_seen_ = log.size();
  return counts_[kErring] == 0 && IsEnough(expectation_, counts_[kPassing], counts_[kFailing]);
}

Assessment Assess(const ObjectQuery& objects, const Expectation& expectation,
                  const Evidence& evidence) {
  const std::string problem = evidence.history.ProblemWith(objects.kind);
  if (!problem.empty()) return {.summary = problem};
  if (!expectation.about_objects) return {.passed = true};

  const Tally tally = TakeTally(objects, expectation, evidence);
  // Otherwise a misspelt field would make every `count: 0` true.
  if (!tally.erring.empty()) return {.suspects = tally.erring};
  const int64_t passing = std::ssize(tally.passing);
  const int64_t selected = passing + std::ssize(tally.failing);
  if (IsEnough(expectation, passing, selected - passing)) return {.passed = true};
  if (selected == 0)
    return {.summary = "there is no " + objects.Describe(), .suspects = tally.former};
  if (!expectation.count) {
    return {.summary = selected == 1 ? "" : fmt::format("{} of {} pass", passing, selected),
            .suspects = tally.failing};
  }
  const bool too_many = passing > *expectation.count;
  return {.summary = fmt::format("count: expected {}, got {}", *expectation.count, passing),
          .suspects = too_many                ? tally.passing
                      : tally.failing.empty() ? tally.former
                                              : tally.failing};
}

}  // namespace kstage
