#include "lang/cel/timestamp.h"

#include <fmt/compile.h>

#include <algorithm>
#include <cstdlib>

#include "lang/text/calendar.h"

namespace kstage::cel {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// In `pattern`, a 0 stands for any digit.
bool StartsLike(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text.substr(0, pattern.size()), pattern, [](char c, char wanted) {
    return wanted == '0' ? IsDigit(c) : c == wanted;
  });
}

int TwoDigits(std::string_view text, size_t at) {
  return (text[at] - '0') * 10 + text[at + 1] - '0';
}

}  // namespace

std::optional<Timestamp> TimestampFromNanos(__int128 nanos) {
  __int128 seconds = nanos / kNanosPerSecond;
  if (nanos % kNanosPerSecond < 0) --seconds;
  if (seconds < lang::kFirstSecond || seconds > lang::kLastSecond) return std::nullopt;
  return Timestamp{static_cast<int64_t>(seconds),
                   static_cast<int32_t>(nanos - seconds * kNanosPerSecond)};
}

__int128 NanosSinceEpoch(Timestamp timestamp) {
  return static_cast<__int128>(timestamp.seconds) * kNanosPerSecond + timestamp.nanos;
}

std::optional<int> ParseUtcOffset(std::string_view text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.size() != 5 || !StartsLike(text, "00:00")) return std::nullopt;
  const int hours = TwoDigits(text, 0);
  const int minutes = TwoDigits(text, 3);
  if (hours > 23 || minutes > 59) return std::nullopt;
  return sign * (hours * 3600 + minutes * 60);
}

std::optional<Timestamp> ParseTimestamp(std::string_view text) {
  constexpr std::string_view kPattern = "0000-00-00T00:00:00";
  if (!StartsLike(text, kPattern)) return std::nullopt;
  const auto seconds = lang::FromCivil({.year = TwoDigits(text, 0) * 100 + TwoDigits(text, 2),
                                        .month = TwoDigits(text, 5),
                                        .day = TwoDigits(text, 8),
                                        .hour = TwoDigits(text, 11),
                                        .minute = TwoDigits(text, 14),
                                        .second = TwoDigits(text, 17)});
  text.remove_prefix(kPattern.size());
  int32_t nanos = 0;
  if (StartsLike(text, ".0")) {
    text.remove_prefix(1);
    for (int32_t scale = 100'000'000; StartsLike(text, "0"); scale /= 10) {
      nanos += (text.front() - '0') * scale;
      text.remove_prefix(1);
    }
  }
  const auto offset = text == "Z" ? 0 : ParseUtcOffset(text);
  if (!seconds || !offset || IsDigit(text.front())) return std::nullopt;
  return TimestampFromNanos(NanosSinceEpoch({*seconds - *offset, nanos}));
}

std::string FormatTimestamp(Timestamp timestamp) {
  const lang::CivilTime t = lang::ToCivil(timestamp.seconds);
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z"), t.year, t.month, t.day,
                     t.hour, t.minute, t.second, lang::FormatFraction(timestamp.nanos));
}

std::string FormatSeconds(Duration duration) {
  const auto [seconds, nanos] = std::div(duration.count(), kNanosPerSecond);
  return fmt::format("{}{}{}s", duration.count() < 0 ? "-" : "", std::abs(seconds),
                     lang::FormatFraction(static_cast<int32_t>(std::abs(nanos))));
}

}  // namespace kstage::cel
