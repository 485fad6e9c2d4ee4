#include "lang/text/calendar.h"

#include <chrono>
#include <stdexcept>

namespace kstage::lang {

namespace chrono = std::chrono;

CivilTime ToCivil(int64_t seconds) {
  const chrono::sys_seconds instant{chrono::seconds(seconds)};
  const chrono::sys_days midnight = chrono::floor<chrono::days>(instant);
  const chrono::year_month_day date(midnight);
  const int clock = static_cast<int>((instant - midnight).count());
  const chrono::sys_days new_year = date.year() / 1 / 1;
  return {.year = static_cast<int>(date.year()),
          .month = static_cast<int>(static_cast<unsigned>(date.month())),
          .day = static_cast<int>(static_cast<unsigned>(date.day())),
          .hour = clock / 3600,
          .minute = clock / 60 % 60,
          .second = clock % 60,
          .weekday = static_cast<int>(chrono::weekday(midnight).c_encoding()),
          .day_of_year = static_cast<int>((midnight - new_year).count()) + 1};
}

std::optional<int64_t> FromCivil(const CivilTime& civil) {
  const chrono::year_month_day date = chrono::year(civil.year) / civil.month / civil.day;
  if (!date.ok() || civil.hour > 23 || civil.minute > 59 || civil.second > 59) return std::nullopt;
  const int64_t days = chrono::sys_days(date).time_since_epoch().count();
  return days * 86400 + civil.hour * 3600 + civil.minute * 60 + civil.second;
}

std::optional<ZoneOffset> FindZoneOffset(std::string_view zone, int64_t seconds) {
  if (zone.empty() || zone == "UTC") return ZoneOffset{0, "UTC"};
  try {
    const chrono::sys_info info =
        chrono::locate_zone(zone)->get_info(chrono::sys_seconds(chrono::seconds(seconds)));
    return ZoneOffset{static_cast<int>(info.offset.count()), info.abbrev};
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::string FormatFraction(int32_t nanos) {
  if (nanos == 0) return "";
  std::string text = std::to_string(1'000'000'000 + nanos);
  text.front() = '.';
  text.erase(text.find_last_not_of('0') + 1);
  return text;
}

}  // namespace kstage::lang
