#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kstage::lang {

// A reading of the Gregorian calendar and a clock, in no particular zone.
struct CivilTime {
  int year = 1;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int weekday = 0;      // Sunday is 0.
  int day_of_year = 1;  // From 1.
};

// The range of years 1 to 9999, in seconds since 1970.
constexpr int64_t kFirstSecond = -62135596800;
constexpr int64_t kLastSecond = 253402300799;

CivilTime ToCivil(int64_t seconds);
// Nothing if there is no such day or time. The weekday and the day of the year are ignored.
std::optional<int64_t> FromCivil(const CivilTime& civil);

struct ZoneOffset {
  int seconds_east = 0;
  std::string abbreviation;
};

// The offset of a zone such as "Europe/Oslo" at an instant; nothing if there is no such zone.
std::optional<ZoneOffset> FindZoneOffset(std::string_view zone, int64_t seconds);

// ".25" for 250000000; empty for 0.
std::string FormatFraction(int32_t nanos);

}  // namespace kstage::lang
