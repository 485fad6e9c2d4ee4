#include "lang/text/cron.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "lang/text/calendar.h"

namespace kstage::lang {
namespace {

struct CronField {
  int low = 0;
  int high = 0;
  std::string_view names;  // Three letters and a space for each value.
};

constexpr std::array<CronField, 5> kCronFields{
    {{0, 59},
     {0, 23},
     {1, 31},
     {1, 12, "jan feb mar apr may jun jul aug sep oct nov dec "},
     {0, 6, "sun mon tue wed thu fri sat "}}};

constexpr std::pair<std::string_view, std::string_view> kCronWords[] = {
    {"@yearly", "0 0 1 1 *"}, {"@annually", "0 0 1 1 *"}, {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"}, {"@daily", "0 0 * * *"},    {"@midnight", "0 0 * * *"},
    {"@hourly", "0 * * * *"}};

Result<int> CronNumber(std::string_view text, const CronField& field) {
  const size_t named = field.names.find(absl::AsciiStrToLower(text) + " ");
  if (text.size() == 3 && named != std::string_view::npos)
    return field.low + static_cast<int>(named / 4);
  int number = 0;
  if (absl::SimpleAtoi(text, &number) && number >= field.low && number <= field.high) return number;
  return Fail("{:?} is not from {} to {}", text, field.low, field.high);
}

Result<uint64_t> CronBits(std::string_view text, const CronField& field) {
  uint64_t bits = 0;
  for (const std::string_view part : absl::StrSplit(text, ',', absl::SkipEmpty())) {
    const std::string_view range = part.substr(0, part.find('/'));
    int step = 1;
    if (range != part && (!absl::SimpleAtoi(part.substr(range.size() + 1), &step) || step < 1))
      return Fail("{:?} has no step from 1 up", part);
    int first = field.low;
    int last = field.high;
    if (range != "*" && range != "?") {
      const size_t dash = range.find('-');
      KSTAGE_ASSIGN(first, CronNumber(range.substr(0, dash), field));
      if (dash != std::string_view::npos || range == part) {
        KSTAGE_ASSIGN(last, CronNumber(range.substr(dash + 1), field));
      }
    }
    if (first > last) return Fail("{:?} ends before it begins", part);
    for (int64_t value = first; value <= last; value += step) bits |= uint64_t{1} << value;
  }
  return bits;
}

}  // namespace

Result<CronSchedule> CronSchedule::Parse(std::string_view text) {
  CronSchedule schedule;
  if (absl::ConsumePrefix(&text, "@every ")) {
    const std::optional<Duration> every = ParseDuration(text);
    if (!every) return Fail("{:?} is not a duration", text);
    schedule.every_ = std::max(std::chrono::floor<std::chrono::seconds>(*every), 1s);
    return schedule;
  }
  for (const auto& [word, fields] : kCronWords) {
    if (text == word) text = fields;
  }
  const std::vector<std::string_view> fields =
      absl::StrSplit(text, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (fields.size() != kCronFields.size())
    return Fail("expected exactly 5 fields, found {}", fields.size());
  for (size_t i = 0; i < fields.size(); ++i) {
    KSTAGE_ASSIGN(schedule.allowed_.at(i), CronBits(fields[i], kCronFields.at(i)));
  }
  const auto is_any = [](std::string_view field) { return field == "*" || field == "?"; };
  schedule.either_day_ = !is_any(fields[2]) && !is_any(fields[4]);
  return schedule;
}

std::optional<Time> CronSchedule::Next(Time after, std::string_view zone) const {
  constexpr int64_t kFiveYears = int64_t{5} * 366 * 24 * 3600;
  const auto start = std::chrono::floor<std::chrono::seconds>(after);
  if (every_ > 0s) return SaturatingAdd(start, every_);
  const int64_t first = (start.time_since_epoch().count() / 60 + 1) * 60;
  const auto allows = [&](size_t field, int value) {
    return (allowed_.at(field) >> value & 1) != 0;
  };
  for (int64_t at = first; at < first + kFiveYears;) {
    const std::optional<ZoneOffset> offset = zone.empty() ? ZoneOffset() : FindZoneOffset(zone, at);
    if (!offset) return std::nullopt;
    const CivilTime civil = ToCivil(at + offset->seconds_east);
    const bool by_date = allows(2, civil.day);
    const bool by_weekday = allows(4, civil.weekday);
    const bool day = either_day_ ? by_date || by_weekday : by_date && by_weekday;
    if (!day || !allows(3, civil.month) || !allows(1, civil.hour)) {
      at += (60 - civil.minute) * 60;
    } else if (allows(0, civil.minute)) {
      return Time(at * 1s);
    } else {
      at += 60;
    }
  }
  return std::nullopt;
}

}  // namespace kstage::lang
