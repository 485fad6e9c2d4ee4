#include "controllers/integration/schedule.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "controllers/integration/api.h"

namespace kstage::camel {
namespace {

struct CronField {
  int lowest;
  int highest;
  std::string_view names;  // Of three letters each, from the lowest on.
};

constexpr std::array<CronField, 5> kCronFields{{{0, 59, ""},
                                                {0, 23, ""},
                                                {1, 31, ""},
                                                {1, 12, "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"},
                                                {0, 6, "SUNMONTUEWEDTHUFRISAT"}}};

std::optional<int> NumberIn(const CronField& field, std::string_view word) {
  const size_t named = field.names.find(absl::AsciiStrToUpper(word));
  if (word.size() == 3 && named != std::string_view::npos && named % 3 == 0) {
    return field.lowest + static_cast<int>(named / 3);
  }
  int number = 0;
  const bool valid =
      absl::SimpleAtoi(word, &number) && number >= field.lowest && number <= field.highest;
  return valid ? std::optional(number) : std::nullopt;
}

// Quartz also has "L", "W", "#" and ranges that wrap around, such as "FRI-MON".
bool FitsField(const CronField& field, std::string_view text) {
  static const RE2 kItem(R"((?:[*?]|(\w+)(?:-(\w+))?)(?:/0*[1-9]\d{0,8})?)");
  for (const std::string_view item : absl::StrSplit(text, ',')) {
    std::string first;
    std::string last;
    if (!RE2::FullMatch(item, kItem, &first, &last)) return false;
    if (first.empty()) continue;
    const std::optional<int> from = NumberIn(field, first);
    const std::optional<int> to = last.empty() ? from : NumberIn(field, last);
    if (!from || !to || *from > *to) return false;
  }
  return true;
}

std::vector<std::string> CronFieldsOf(std::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
}

// Sunday is 1 to Quartz, and 0 to a CronJob. What follows a slash is a step, and no day.
std::string WeekdaysFromZero(std::string days) {
  bool step = false;
  for (char& c : days) {
    if (c == '/' || c == ',') step = c == '/';
    if (!step && absl::ascii_isdigit(c)) --c;
  }
  return days;
}

std::string FromExpression(std::string_view expression) {
  std::vector<std::string> fields = CronFieldsOf(expression);
  if (fields.size() < 5) return "";
  // Five fields that name a weekday are Quartz's only with "?" for the day of the month.
  const bool of_quartz = fields.size() > 5 || fields[2] == "?";
  if (fields.size() == 7 && IsAmong(fields.back(), {"*", "?"})) fields.pop_back();
  if (fields.size() == 6 && IsAmong(fields.front(), {"0", "00"})) fields.erase(fields.begin());
  if (of_quartz) fields.back() = WeekdaysFromZero(fields.back());
  const std::string schedule = absl::StrJoin(fields, " ");
  return IsCronJobSchedule(schedule) ? schedule : "";
}

std::string FromPeriod(std::string_view milliseconds) {
  constexpr int64_t kMinute = 60'000;
  constexpr int64_t kHour = 60 * kMinute;
  int64_t period = 0;
  if (!absl::SimpleAtoi(milliseconds, &period) || period <= 0) return "";
  if (period == 24 * kHour) return "0 0 * * ?";
  if (period % kHour == 0 && 24 * kHour % period == 0) {
    return fmt::format("0 0/{} * * ?", period / kHour);
  }
  if (period % kMinute == 0 && kHour % period == 0) {
    return fmt::format("0/{} * * * ?", period / kMinute);
  }
  return "";
}

// Whether a parameter moves or limits the firings in a way that a schedule cannot say.
bool AltersTiming(const Value& parameter) {
  return parameter.str().starts_with("trigger.") ||
         IsAmong(parameter.str(), {"delay", "repeatCount", "repeat-count", "time", "fireNow",
                                   "customCalendar", "startDelayedSeconds", "triggerParameters"});
}

}  // namespace

bool IsCronJobSchedule(std::string_view text) {
  static const RE2 kWord(
      R"(@(yearly|annually|monthly|weekly|daily|midnight|hourly|every (\d+(\.\d+)?(h|m|s|ms))+))");
  const std::vector<std::string> fields = CronFieldsOf(text);
  return RE2::FullMatch(text, kWord) || std::ranges::equal(kCronFields, fields, FitsField);
}

std::string ScheduleOf(const Endpoint& consumer) {
  if (!consumer.clocked() || std::ranges::any_of(consumer.parameters.keys(), AltersTiming))
    return "";
  if (consumer.scheme == "timer") return FromPeriod(consumer.parameter("period"));
  return FromExpression(consumer.parameter(consumer.scheme == "cron" ? "schedule" : "cron"));
}

}  // namespace kstage::camel
