#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "lang/cel/datum.h"

namespace kstage::cel {

constexpr int64_t kNanosPerSecond = 1'000'000'000;

// Nothing outside the years 1 to 9999.
std::optional<Timestamp> TimestampFromNanos(__int128 nanos);
__int128 NanosSinceEpoch(Timestamp timestamp);

// RFC 3339.
std::optional<Timestamp> ParseTimestamp(std::string_view text);
std::string FormatTimestamp(Timestamp timestamp);

// "+01:30", "-08:00" or "02:00", as seconds east of UTC.
std::optional<int> ParseUtcOffset(std::string_view text);

// As CEL writes a duration: "90.5s".
std::string FormatSeconds(Duration duration);

}  // namespace kstage::cel
