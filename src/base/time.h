#pragma once

// Times and durations, in the notations of Kubernetes and Go.

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace kstage {

using Duration = std::chrono::nanoseconds;
// Covers the years 1678 to 2261.
using Time = std::chrono::time_point<std::chrono::system_clock, Duration>;

using namespace std::chrono_literals;

enum class TimePrecision {
  kSeconds,  // metav1.Time
  kMicros,   // metav1.MicroTime: always six digits
  kNanos,    // Go's RFC3339Nano: trailing zeros are cut
};

// RFC 3339, in UTC.
std::string FormatTime(Time time, TimePrecision precision = TimePrecision::kSeconds);

// RFC 3339, with any zone offset. A year beyond the range of Time gives the nearest end of it.
std::optional<Time> ParseTime(std::string_view text);

// Go's notation, such as "1m30s" or "250ms".
std::string FormatDuration(Duration duration);
std::optional<Duration> ParseDuration(std::string_view text);

// `time + duration`, stopping at the ends of the range.
Time SaturatingAdd(Time time, Duration duration);

}  // namespace kstage
