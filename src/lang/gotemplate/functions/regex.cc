#include <absl/strings/ascii.h>

#include <algorithm>

#include "lang/gotemplate/library.h"
#include "lang/text/number.h"

namespace kstage::gotemplate {
namespace {

using lang::Regex;

constexpr size_t kStepsPerRegex = 1000;
using enum Function::Traits;

std::optional<Regex> RegexOf(const Args& a, bool must_be_valid = true) {
  if (a.regex != nullptr) return *a.regex;
  if (!a.context.Spend(kStepsPerRegex)) return std::nullopt;
  Result<Regex> regex = Regex::Compile(a[0].str());
  if (regex) return *std::move(regex);
  if (must_be_valid) a.context.Fail("{}", regex.error().message);
  return std::nullopt;
}

std::vector<std::string_view> Matches(const Args& a, int64_t limit) {
  std::vector<std::string_view> found;
  const std::optional<Regex> regex = RegexOf(a);
  if (!regex || limit == 0) return found;
  regex->ForEachMatch(a[1].str(), [&](Regex::Groups groups) {
    found.push_back(groups[0]);
    return std::ssize(found) != limit && a.context.Spend(2);
  });
  return found;
}

Datum Match(const Args& a) {
  const std::optional<Regex> regex = RegexOf(a, a.strict);
  return Datum::Bool(regex && regex->FoundIn(a[1].str()));
}

Datum Find(const Args& a) {
  const std::vector<std::string_view> found = Matches(a, 1);
  return Datum::View(found.empty() ? "" : found[0]);
}

Datum FindAll(const Args& a) {
  const std::vector<std::string_view> found = Matches(a, a[2].integer());
  return found.empty() ? a.context.List({}, Datum::Flavor::kNilList) : a.context.Strings(found);
}

// Appends `pattern`, with $1, ${1}, $name and $$ filled in.
void Expand(std::string_view pattern, const Regex& regex, Regex::Groups groups, std::string& out) {
  const auto in_name = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  while (pattern.contains('$') && out.size() <= kMaxTextBytes) {
    const size_t dollar = pattern.find('$');
    out += pattern.substr(0, dollar);
    pattern.remove_prefix(dollar + 1);
    const size_t braces = pattern.starts_with('{') ? 1 : 0;
    const std::string_view name(pattern.begin() + braces,
                                std::find_if_not(pattern.begin() + braces, pattern.end(), in_name));
    if (name.empty() || (braces > 0 && !pattern.substr(1 + name.size()).starts_with('}'))) {
      out += '$';
      if (pattern.starts_with('$')) pattern.remove_prefix(1);
      continue;
    }
    const int group = lang::ParseInteger<int>(name).value_or(regex.GroupNamed(name));
    if (group >= 0 && group < std::ssize(groups)) out += groups[group];
    pattern.remove_prefix(name.size() + 2 * braces);
  }
  out += pattern;
}

template <bool kLiteral>
Datum ReplaceAll(const Args& a) {
  const std::optional<Regex> regex = RegexOf(a);
  if (!regex) return {};
  const std::string_view text = a[1].str();
  const char* copied = text.begin();
  std::string out;
  regex->ForEachMatch(text, [&](Regex::Groups groups) {
    out.append(std::exchange(copied, groups[0].end()), groups[0].begin());
    if (kLiteral) {
      out += a[2].str();
    } else {
      Expand(a[2].str(), *regex, groups, out);
    }
    return a.context.Spend(1 + a[2].str().size()) && a.context.AllowsText(out.size());
  });
  return a.String(out.append(copied, text.end()));
}

// An empty match at either end of the text splits nothing off.
Datum Split(const Args& a) {
  const std::string_view text = a[1].str();
  const int64_t limit = a[2].integer();
  if (limit == 0) return a.context.List({}, Datum::Flavor::kNilList);
  std::vector<std::string_view> parts;
  const char* start = text.begin();
  for (const std::string_view match : Matches(a, -1)) {
    if (std::ssize(parts) + 1 == limit) break;
    if (match.empty() && (match.begin() == text.begin() || match.end() == text.end())) continue;
    parts.emplace_back(std::exchange(start, match.end()), match.begin());
  }
  parts.emplace_back(start, text.end());
  return a.context.Strings(parts);
}

Datum QuoteMeta(const Args& a) {
  std::string out;
  for (const char c : a[0].str()) {
    if (std::string_view(R"(\.+*?()|[]{}^$)").contains(c)) out += '\\';
    out += c;
  }
  return a.String(out);
}

constexpr Function kRegexFunctions[] = {
    {"regexMatch", "rs", Match, kMust},
    {"regexFind", "rs", Find, kMust},
    {"regexFindAll", "rsi", FindAll, kMust},
    {"regexReplaceAll", "rss", ReplaceAll<false>, kMust},
    {"regexReplaceAllLiteral", "rss", ReplaceAll<true>, kMust},
    {"regexSplit", "rsi", Split, kMust},
    {"regexQuoteMeta", "s", QuoteMeta},
};

}  // namespace

FunctionTable RegexFunctions() { return kRegexFunctions; }

}  // namespace kstage::gotemplate
