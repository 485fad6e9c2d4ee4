#include "scenario/junit.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/unicode.h"

namespace kstage {
namespace {

using enum TestCase::Verdict;

// XML has no way at all to write most control characters, or U+FFFE and U+FFFF.
std::string Escaped(std::string_view text, bool in_attribute = true) {
  std::string out;
  for (const char32_t code : DecodeUtf8(text)) {
    const bool is_markup = code == '<' || code == '>' || code == '&' || code == '"';
    const bool is_space = code == '\n' || code == '\t' || code == '\r';
    if (is_markup || (is_space && in_attribute)) {
      out += fmt::format("&#{};", static_cast<int>(code));
    } else {
      const bool allowed = is_space || (code >= ' ' && code != 0xFFFE && code != 0xFFFF);
      AppendCharacter(allowed ? code : kReplacementCharacter, out);
    }
  }
  return out;
}

double Seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

std::string Element(const TestCase& test) {
  const std::string start =
      fmt::format(R"(    <testcase name="{0}" classname="{1}" file="{1}" time="{2:.3f}")",
                  Escaped(test.name), Escaped(test.file), Seconds(test.time));
  if (test.verdict == kPassed) return start + "/>\n";
  const char* tag = test.verdict == kFailed    ? "failure"
                    : test.verdict == kInvalid ? "error"
                                               : "skipped";
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", start, tag,
                     Escaped(test.message), Escaped(test.details, false));
}

}  // namespace

std::string JunitXml(std::span<const TestCase> cases) {
  const auto count = [&](auto verdict) {
    return std::ranges::count(cases, verdict, &TestCase::verdict);
  };
  Duration time{};
  std::string elements;
  for (const TestCase& test : cases) {
    time += test.time;
    elements += Element(test);
  }
  const std::string totals = fmt::format(
      R"(name="kstage" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}")",
      cases.size(), count(kFailed), count(kInvalid), count(kSkipped), Seconds(time));
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}"
      "  </testsuite>\n</testsuites>\n",
      totals, elements);
}

}  // namespace kstage
