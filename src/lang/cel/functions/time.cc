
#include "lang/cel/library.h"
#include "lang/cel/timestamp.h"
#include "lang/cel/to_text.h"
#include "lang/text/calendar.h"

namespace kstage::cel {
namespace {

using enum Function::Traits;

using lang::CivilTime;

Datum ToTimestamp(const Args& a) {
  const auto timestamp = a[0].is_string()
                             ? ParseTimestamp(a[0].str())
                             : TimestampFromNanos(NanosSinceEpoch({a[0].integer(), 0}));
  if (timestamp) return Datum::Of(*timestamp);
  return Failed("{} is not a time such as \"2025-01-31T12:00:00Z\"", Describe(a[0]));
}

Datum ToDuration(const Args& a) {
  if (const auto duration = ParseDuration(a[0].str())) return Datum::Of(*duration);
  return Failed("{} is not a duration such as \"1m30s\", of at most 292 years", Describe(a[0]));
}

std::optional<int> OffsetOf(std::string_view zone, int64_t seconds) {
  if (zone.contains(':')) return ParseUtcOffset(zone);
  const auto offset = lang::FindZoneOffset(zone, seconds);
  return offset ? std::optional(offset->seconds_east) : std::nullopt;
}

template <int CivilTime::* kPart, int kCountsFrom = 0>
Datum Part(const Args& a) {
  const int64_t seconds = a[0].timestamp().seconds;
  const auto offset = a.size() > 1 ? OffsetOf(a[1].str(), seconds) : 0;
  if (!offset) return Failed("unknown time zone {}", Describe(a[1]));
  return Datum::Int(lang::ToCivil(seconds + *offset).*kPart - kCountsFrom);
}

Datum Milliseconds(const Args& a) { return Datum::Int(a[0].timestamp().nanos / 1'000'000); }

double Seconds(__int128 nanos) {
  return static_cast<double>(static_cast<long double>(nanos) / kNanosPerSecond);
}

Datum SinceSecond(const Args& a) {
  const Value object = a[0].ToValue();
  const auto created = ParseTimestamp(object["metadata"]["creationTimestamp"].str());
  if (!created) return Failed("the object has no metadata.creationTimestamp");
  const int64_t now = a.frame.activation->Now().time_since_epoch().count();
  return Datum::Double(Seconds(now - NanosSinceEpoch(*created)));
}

constexpr Function kTimeFunctions[] = {
    {"timestamp", kGlobal, "T", [](const Args& a) { return a[0]; }},
    {"timestamp", kGlobal, "s", ToTimestamp},
    {"timestamp", kGlobal, "i", ToTimestamp},
    {"duration", kGlobal, "D", [](const Args& a) { return a[0]; }},
    {"duration", kGlobal, "s", ToDuration},
    {"duration", kGlobal, "i", [](const Args& a) { return Datum::Of(Duration(a[0].integer())); }},
    {"getFullYear", kMethod, "T", Part<&CivilTime::year>},
    {"getFullYear", kMethod, "Ts", Part<&CivilTime::year>},
    {"getMonth", kMethod, "T", Part<&CivilTime::month, 1>},
    {"getMonth", kMethod, "Ts", Part<&CivilTime::month, 1>},
    {"getDate", kMethod, "T", Part<&CivilTime::day>},
    {"getDate", kMethod, "Ts", Part<&CivilTime::day>},
    {"getDayOfMonth", kMethod, "T", Part<&CivilTime::day, 1>},
    {"getDayOfMonth", kMethod, "Ts", Part<&CivilTime::day, 1>},
    {"getDayOfWeek", kMethod, "T", Part<&CivilTime::weekday>},
    {"getDayOfWeek", kMethod, "Ts", Part<&CivilTime::weekday>},
    {"getDayOfYear", kMethod, "T", Part<&CivilTime::day_of_year, 1>},
    {"getDayOfYear", kMethod, "Ts", Part<&CivilTime::day_of_year, 1>},
    {"getHours", kMethod, "T", Part<&CivilTime::hour>},
    {"getHours", kMethod, "Ts", Part<&CivilTime::hour>},
    {"getMinutes", kMethod, "T", Part<&CivilTime::minute>},
    {"getMinutes", kMethod, "Ts", Part<&CivilTime::minute>},
    {"getSeconds", kMethod, "T", Part<&CivilTime::second>},
    {"getSeconds", kMethod, "Ts", Part<&CivilTime::second>},
    {"getMilliseconds", kMethod, "T", Milliseconds},
    {"getMilliseconds", kMethod, "Ts", Milliseconds},
    {"getHours", kMethod, "D", [](const Args& a) { return Datum::Int(a[0].duration() / 1h); }},
    {"getMinutes", kMethod, "D", [](const Args& a) { return Datum::Int(a[0].duration() / 1min); }},
    {"getSeconds", kMethod, "D", [](const Args& a) { return Datum::Int(a[0].duration() / 1s); }},
    {"getMilliseconds", kMethod, "D",
     [](const Args& a) { return Datum::Int(a[0].duration() / 1ms); }},
    {"Now", kGlobal | kImpure, "",
     [](const Args& a) { return Datum::Of(a.frame.activation->Now()); }},
    {"UnixSecond", kEither, "T",
     [](const Args& a) { return Datum::Double(Seconds(NanosSinceEpoch(a[0].timestamp()))); }},
    {"SinceSecond", kEither | kImpure, "m", SinceSecond},
};

}  // namespace

FunctionTable TimeFunctions() { return kTimeFunctions; }

}  // namespace kstage::cel
