#include "base/time.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace kstage {
namespace {

namespace chrono = std::chrono;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

[[gnu::always_inline]] inline bool Consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

[[gnu::always_inline]] inline bool ConsumeDigits(std::string_view& text, size_t count,
                                                 int& number) {
  if (text.size() < count) return false;
  number = 0;
  for (const char c : text.substr(0, count)) {
    if (!IsDigit(c)) return false;
    number = number * 10 + (c - '0');
  }
  text.remove_prefix(count);
  return true;
}

// The digits after a decimal point, as that fraction of `unit`. Nothing if there are none.
std::optional<int64_t> ConsumeFraction(std::string_view& text, int64_t unit) {
  if (text.empty() || !IsDigit(text[0])) return std::nullopt;
  __int128 digits = 0;
  __int128 scale = 1;
  for (; !text.empty() && IsDigit(text[0]); text.remove_prefix(1)) {
    if (scale > INT64_MAX) continue;
    digits = digits * 10 + (text[0] - '0');
    scale *= 10;
  }
  return static_cast<int64_t>(digits * unit / scale);
}

std::optional<chrono::minutes> ParseZone(std::string_view text) {
  if (text == "Z") return chrono::minutes(0);
  const bool west = Consume(text, "-");
  int hour = 0;
  int minute = 0;
  const bool valid = (west || Consume(text, "+")) && ConsumeDigits(text, 2, hour) &&
                     Consume(text, ":") && ConsumeDigits(text, 2, minute) && text.empty();
  if (!valid || hour > 24 || minute > 60) return std::nullopt;
  return chrono::minutes((west ? -1 : 1) * (hour * 60 + minute));
}

// `value / 10^digits` in decimal, without trailing zeros.
std::string Decimal(uint64_t value, int digits) {
  std::string text = fmt::format("{:0{}}", value, digits + 1);
  text.insert(text.size() - digits, ".");
  text.erase(text.find_last_not_of('0') + 1);
  if (text.back() == '.') text.pop_back();
  return text;
}

Duration Clamp(__int128 nanos) {
  return Duration(static_cast<int64_t>(std::clamp<__int128>(nanos, INT64_MIN, INT64_MAX)));
}

}  // namespace

std::string FormatTime(Time time, TimePrecision precision) {
  const auto seconds = chrono::floor<chrono::seconds>(time);
  const auto day = chrono::floor<chrono::days>(seconds);
  const chrono::year_month_day date(day);
  const int64_t clock = (seconds - day).count();
  const int64_t nanos =
      (time.time_since_epoch().count() % 1'000'000'000 + 1'000'000'000) % 1'000'000'000;
  std::string text = fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}"),
                                 int{date.year()}, unsigned{date.month()}, unsigned{date.day()},
                                 clock / 3600, clock / 60 % 60, clock % 60);
  if (precision == TimePrecision::kMicros) text += fmt::format(".{:06}", nanos / 1000);
  if (precision == TimePrecision::kNanos) text += Decimal(nanos, 9).substr(1);
  text += 'Z';
  return text;
}

std::optional<Time> ParseTime(std::string_view text) {
  int year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0;
  const bool valid =
      ConsumeDigits(text, 4, year) && Consume(text, "-") && ConsumeDigits(text, 2, month) &&
      Consume(text, "-") && ConsumeDigits(text, 2, day) && Consume(text, "T") &&
      ConsumeDigits(text, 2, hour) && Consume(text, ":") && ConsumeDigits(text, 2, minute) &&
      Consume(text, ":") && ConsumeDigits(text, 2, second);
  const auto date = chrono::year(year) / month / day;
  if (!valid || !date.ok() || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  const auto nanos = Consume(text, ".") ? ConsumeFraction(text, 1'000'000'000) : 0;
  const auto zone = ParseZone(text);
  if (!nanos || !zone) return std::nullopt;
  const chrono::seconds seconds = chrono::sys_days(date).time_since_epoch() + chrono::hours(hour) +
                                  chrono::minutes(minute) + chrono::seconds(second) - *zone;
  return Time(Clamp(__int128{seconds.count()} * 1'000'000'000 + *nanos));
}

std::string FormatDuration(Duration duration) {
  const bool negative = duration < 0s;
  const auto count = static_cast<uint64_t>(duration.count());
  const uint64_t nanos = negative ? 0 - count : count;
  std::string text = negative ? "-" : "";
  if (nanos == 0) return "0s";
  if (nanos < 1'000) return text + Decimal(nanos, 0) + "ns";
  if (nanos < 1'000'000) return text + Decimal(nanos, 3) + "µs";
  if (nanos < 1'000'000'000) return text + Decimal(nanos, 6) + "ms";
  const uint64_t minutes = nanos / 60'000'000'000;
  if (minutes >= 60) text += fmt::format("{}h", minutes / 60);
  if (minutes > 0) text += fmt::format("{}m", minutes % 60);
  return text + Decimal(nanos % 60'000'000'000, 9) + "s";
}

std::optional<Duration> ParseDuration(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, Duration>, 8> kUnits{{{"ns", 1ns},
                                                                                {"us", 1us},
                                                                                {"µs", 1us},
                                                                                {"μs", 1us},
                                                                                {"ms", 1ms},
                                                                                {"s", 1s},
                                                                                {"m", 1min},
                                                                                {"h", 1h}}};
  const bool negative = Consume(text, "-");
  if (!negative) Consume(text, "+");
  if (text == "0") return Duration(0);
  if (text.empty()) return std::nullopt;
  __int128 total = 0;
  while (!text.empty()) {
    std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
    text.remove_prefix(number.size());
    const std::string_view name = text.substr(0, text.find_first_of("0123456789."));
    text.remove_prefix(name.size());
    const auto* unit = std::ranges::find(kUnits, name, [](const auto& u) { return u.first; });
    if (unit == kUnits.end() || !std::ranges::any_of(number, IsDigit)) return std::nullopt;
    __int128 whole = 0;
    for (; !number.empty() && IsDigit(number[0]) && whole <= INT64_MAX; number.remove_prefix(1)) {
      whole = whole * 10 + (number[0] - '0');
    }
    total += whole * unit->second.count();
    if (Consume(number, ".")) total += ConsumeFraction(number, unit->second.count()).value_or(0);
    if (!number.empty() || total > __int128{INT64_MAX} + (negative ? 1 : 0)) return std::nullopt;
  }
  return Clamp(negative ? -total : total);
}

Time SaturatingAdd(Time time, Duration duration) {
  return Time(Clamp(__int128{time.time_since_epoch().count()} + duration.count()));
}

}  // namespace kstage
