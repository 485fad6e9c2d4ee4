#include "lang/gotemplate/semantic_version.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "lang/text/number.h"
#include "lang/text/split.h"

namespace kstage::gotemplate {
namespace {

bool IsDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

// Removes what follows `mark` from `text`, and checks that it is names joined by dots.
bool TakeSuffix(std::string_view& text, char mark, std::string_view& suffix) {
  const size_t at = text.find(mark);
  if (at == std::string_view::npos) return true;
  suffix = text.substr(at + 1);
  text = text.substr(0, at);
  return std::ranges::all_of(lang::Split(suffix, "."), [&](std::string_view name) {
    if (mark == '-' && IsDigits(name) && name.size() > 1 && name[0] == '0') return false;
    return !name.empty() &&
           std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '-'; });
  });
}

// Numbers come before words, and compare by value.
std::strong_ordering CompareNames(std::string_view a, std::string_view b) {
  if (IsDigits(a) != IsDigits(b)) return IsDigits(b) <=> IsDigits(a);
  return IsDigits(a) && a.size() != b.size() ? a.size() <=> b.size() : a <=> b;
}

bool SharesNumbers(const SemanticVersion& a, const SemanticVersion& b, size_t count) {
  return std::equal(a.numbers.begin(), a.numbers.begin() + count, b.numbers.begin());
}

// A bound with fewer than three numbers stands for all the versions that start with them.
std::optional<bool> Holds(const SemanticVersion& version, std::string_view op,
                          const SemanticVersion& bound) {
  const std::strong_ordering order = version.Compare(bound);
  // To the operators that look at single numbers, "*" is 0.0.0.
  const bool partial = bound.given == 1 || bound.given == 2;
  const bool within = partial && SharesNumbers(version, bound, bound.given);
  const auto starts_alike = [&](size_t count) {
    return order >= 0 && SharesNumbers(version, bound, count);
  };
  if (op == "<") return order < 0;
  if (op == ">=" || op == "=>") return order >= 0;
  if (op == ">") return order > 0 && !within;
  if (op == "<=" || op == "=<") {
    return order <= 0 || within || (bound.given == 0 && SharesNumbers(version, bound, 2));
  }
  if (op == "!=") {
    if (!partial) return order != 0;
    return !within || (bound.given == 2 && version.prerelease != bound.prerelease);
  }
  if (op.empty() || op == "=") return bound.given == 3 ? order == 0 : starts_alike(bound.given);
  if (op == "~" || op == "~>") {
    const bool zero = !partial && bound.numbers == SemanticVersion().numbers;
    return starts_alike(zero ? 0 : std::min<size_t>(bound.given, 2));
  }
  if (op != "^") return std::nullopt;
  const size_t fixed = bound.numbers[0] != 0 ? 1 : bound.numbers[1] != 0 ? 2 : 3;
  return starts_alike(partial ? std::min(fixed, bound.given) : fixed);
}

std::string_view TakePrefix(std::string_view& text, size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  text.remove_prefix(std::min(text.find_first_not_of(" \t,"), text.size()));
  return prefix;
}

std::optional<bool> HoldsAll(const SemanticVersion& version, std::string_view text) {
  TakePrefix(text, 0);
  bool all = true;
  // A pre-release passes only where one of the bounds is a pre-release too.
  bool admitted = version.prerelease.empty();
  std::string_view implied;
  do {
    std::string_view op = TakePrefix(text, text.find_first_not_of("<>=!~^"));
    const auto bound = SemanticVersion::Parse(TakePrefix(text, text.find_first_of(" \t,")), true);
    if (!bound) return std::nullopt;
    admitted = admitted || !bound->prerelease.empty();
    if (!implied.empty()) op = std::exchange(implied, "");
    if (text.starts_with("- ")) {
      TakePrefix(text, 1);
      op = ">=";
      implied = "<=";
    }
    const std::optional<bool> holds = Holds(version, op, *bound);
    if (!holds) return std::nullopt;
    all = all && *holds;
  } while (!text.empty() || !implied.empty());
  return all && admitted;
}

}  // namespace

std::optional<SemanticVersion> SemanticVersion::Parse(std::string_view text, bool wildcards) {
  SemanticVersion version;
  if (text.starts_with('v')) text.remove_prefix(1);
  if (!TakeSuffix(text, '+', version.metadata) || !TakeSuffix(text, '-', version.prerelease)) {
    return std::nullopt;
  }
  const std::vector<std::string_view> parts = lang::Split(text, ".");
  if (parts.size() > 3) return std::nullopt;
  for (const std::string_view part : parts) {
    if (wildcards && (part == "x" || part == "X" || part == "*")) break;
    const auto number = lang::ParseInteger<int64_t>(part);
    if (!number || *number == INT64_MAX) return std::nullopt;
    version.numbers[version.given++] = *number;
  }
  return version;
}

std::string SemanticVersion::ToString() const {
  return fmt::format("{}.{}.{}{}{}{}{}", numbers[0], numbers[1], numbers[2],
                     prerelease.empty() ? "" : "-", prerelease, metadata.empty() ? "" : "+",
                     metadata);
}

std::strong_ordering SemanticVersion::Compare(const SemanticVersion& other) const {
  if (numbers != other.numbers) return numbers <=> other.numbers;
  if (prerelease.empty() || other.prerelease.empty())
    return prerelease.empty() <=> other.prerelease.empty();
  const auto mine = lang::Split(prerelease, ".");
  const auto theirs = lang::Split(other.prerelease, ".");
  return std::lexicographical_compare_three_way(mine.begin(), mine.end(), theirs.begin(),
                                                theirs.end(), CompareNames);
}

std::optional<bool> SemanticVersion::Satisfies(std::string_view constraint) const {
  bool any = false;
  for (const std::string_view alternative : lang::Split(constraint, "||")) {
    const std::optional<bool> holds = HoldsAll(*this, alternative);
    if (!holds) return std::nullopt;
    any = any || *holds;
  }
  return any;
}

}  // namespace kstage::gotemplate
