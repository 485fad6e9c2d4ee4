#include <algorithm>

#include "lang/gotemplate/library.h"
#include "lang/gotemplate/print.h"
#include "lang/gotemplate/template.h"
#include "lang/gotemplate/time_layout.h"
#include "lang/text/calendar.h"
#include "lang/text/number.h"
#include "lang/text/wording.h"

namespace kstage::gotemplate {
namespace {

using Flavor = Datum::Flavor;
using lang::CivilTime;
using Nanos = __int128;

constexpr int64_t kSecond = 1'000'000'000;
constexpr std::string_view kDayLayout = "2006-01-02";

Nanos NanosOf(const Moment& moment) { return Nanos{moment.seconds} * kSecond + moment.nanos; }
Nanos NanosOf(const Datum& time) { return NanosOf(time.moment()); }
Nanos NowNanos(Context& context) { return context.host().Now().time_since_epoch().count(); }
int64_t Saturated(Nanos nanos) {
  return static_cast<int64_t>(std::clamp<Nanos>(nanos, INT64_MIN, INT64_MAX));
}
Datum DurationOf(Nanos nanos) { return Datum::Int(Saturated(nanos)).As(Flavor::kDuration); }

// That instant, in the zone of `like`.
Moment At(Nanos nanos, Context& context, Moment like = {}) {
  const Nanos fraction = (nanos % kSecond + kSecond) % kSecond;
  const Nanos seconds = (nanos - fraction) / kSecond;
  if (seconds < lang::kFirstSecond - 366 * 86400 || seconds > lang::kLastSecond) {
    context.Fail("the time is outside the years 0 to 9999");
    return {};
  }
  like.seconds = static_cast<int64_t>(seconds);
  like.nanos = static_cast<int32_t>(fraction);
  return like;
}

Datum Moved(const Datum& time, Nanos by, Context& context) {
  return context.Time(At(NanosOf(time) + by, context, time.moment()));
}

// A time, or seconds since 1970. As in sprig, anything else means now.
Nanos InstantOf(const Datum& value, Context& context) {
  if (value.is(Datum::Kind::kTime)) return NanosOf(value);
  return value.is(Datum::Kind::kInt) ? Nanos{value.integer()} * kSecond : NowNanos(context);
}

// The local zone is UTC, and so is one that is unknown.
Datum FormatIn(std::string_view layout, const Datum& value, std::string_view zone,
               Context& context) {
  Moment moment = At(InstantOf(value, context), context);
  const auto offset = lang::FindZoneOffset(zone, moment.seconds);
  if (offset) {
    moment.offset = offset->seconds_east;
    moment.zone = offset->abbreviation;
  }
  return context.Spend(layout.size()) ? context.String(FormatMoment(moment, layout)) : Datum();
}

Datum DateInZone(const Args& a) { return FormatIn(a[0].str(), a[1], a[2].str(), a.context); }

Datum Ago(const Args& a) {
  const Nanos age = NowNanos(a.context) - InstantOf(a[0], a.context);
  const Nanos rounded = (age + (age < 0 ? -kSecond : kSecond) / 2) / kSecond * kSecond;
  return a.String(FormatDuration(Duration(Saturated(rounded))));
}

Datum Modify(const Args& a) {
  if (const auto duration = ParseDuration(a[0].str()))
    return Moved(a[1], duration->count(), a.context);
  return a.strict ? a.context.Fail("{} is not a duration", lang::Excerpt(a[0].str())) : a[1];
}

// Sprig takes only text and an int64, and reads anything else as 0.
int64_t Int64Of(const Datum& value) {
  return value.flavor() == Flavor::kInt64 ? value.integer() : 0;
}

Datum SecondsAsDuration(const Args& a) {
  const int64_t seconds = lang::ParseInteger<int64_t>(a[0].str()).value_or(Int64Of(a[0]));
  return a.String(FormatDuration(Duration(Saturated(Nanos{seconds} * kSecond))));
}

Datum RoundDuration(const Args& a) {
  Nanos nanos = ParseDuration(a[0].str()).value_or(Duration(Int64Of(a[0]))).count();
  if (a[0].is(Datum::Kind::kTime)) nanos = Saturated(NowNanos(a.context) - NanosOf(a[0]));
  if (nanos < 0) nanos = -nanos;
  constexpr std::pair<Duration, std::string_view> kUnits[] = {
      {365 * 24h, "y"}, {30 * 24h, "mo"}, {24h, "d"}, {1h, "h"}, {1min, "m"}, {1s, "s"}};
  for (const auto& [unit, symbol] : kUnits) {
    if (nanos > unit.count())
      return a.String(fmt::format("{}{}", Saturated(nanos / unit.count()), symbol));
  }
  return Datum::View("0s");
}

Datum ToDate(const Args& a) {
  if (!a.context.Spend(a[0].str().size())) return {};
  if (const auto moment = ParseMoment(a[1].str(), a[0].str())) return a.context.Time(*moment);
  if (!a.strict) return a.context.Time({lang::kFirstSecond});
  return a.context.Fail("{} is not a time of the form {}", lang::Excerpt(a[1].str()),
                        lang::Excerpt(a[0].str()));
}

constexpr Function kDateFunctions[] = {
    {"now", "", [](const Args& a) { return a.context.Time(At(NowNanos(a.context), a.context)); }},
    {"ago", "a", Ago},
    {"date", "sa", [](const Args& a) { return FormatIn(a[0].str(), a[1], "", a.context); }},
    {"dateInZone", "sas", DateInZone},
    {"date_in_zone", "sas", DateInZone},
    {"htmlDate", "a", [](const Args& a) { return FormatIn(kDayLayout, a[0], "", a.context); }},
    {"htmlDateInZone", "as",
     [](const Args& a) { return FormatIn(kDayLayout, a[0], a[1].str(), a.context); }},
    {"dateModify", "st", Modify, Function::kMust},
    {"date_modify", "st", Modify, Function::kMust},
    {"duration", "a", SecondsAsDuration},
    {"durationRound", "a", RoundDuration},
    {"toDate", "ss", ToDate, Function::kMust},
    {"unixEpoch", "t",
     [](const Args& a) { return a.String(std::to_string(a[0].moment().seconds)); }},
};

CivilTime CivilOf(const Datum& time) {
  return lang::ToCivil(time.moment().seconds + time.moment().offset);
}

template <int CivilTime::* kPart, Flavor kFlavor = Flavor::kPlain>
Datum Part(const Args& a) {
  return Datum::Int(CivilOf(a[0]).*kPart).As(kFlavor);
}

template <int64_t kUnit>
Datum SinceEpoch(const Args& a) {
  const Moment moment = a[0].moment();
  return Datum::Int64(Saturated(Nanos{moment.seconds} * (kSecond / kUnit) + moment.nanos / kUnit));
}

template <int64_t kUnit>
Datum InUnits(const Args& a) {
  return Datum::Float(a[0].number() / kUnit);
}

// A day that the new month lacks runs over into the next.
Datum AddDate(const Args& a) {
  const CivilTime civil = CivilOf(a[0]);
  const Nanos months = (Nanos{civil.year} + a[1].integer()) * 12 + civil.month - 1 + a[2].integer();
  if (months < 0 || months / 12 > 9999)
    return a.context.Fail("the time is outside the years 0 to 9999");
  const int64_t from = *lang::FromCivil({.year = civil.year, .month = civil.month});
  const int64_t to = *lang::FromCivil(
      {.year = static_cast<int>(months / 12), .month = static_cast<int>(months % 12) + 1});
  return Moved(a[0], (to - from + Nanos{a[3].integer()} * 86400) * kSecond, a.context);
}

Datum Truncate(const Args& a) {
  if (a[1].integer() <= 0) return a[0];
  return Moved(a[0], -((NanosOf(a[0]) - NanosOf(Moment{lang::kFirstSecond})) % a[1].integer()),
               a.context);
}

Datum InUtc(const Args& a) { return a.context.Time(At(NanosOf(a[0]), a.context)); }
Datum Text(const Args& a) { return a.String(ToText(a[0], a.context)); }

Datum Format(const Args& a) {
  return a.context.Spend(a[1].str().size()) ? a.String(FormatMoment(a[0].moment(), a[1].str()))
                                            : Datum();
}

constexpr Function kDateMethods[] = {
    {"Format", "ts", Format},
    {"String", "t", Text},
    {"UTC", "t", InUtc},
    {"Local", "t", InUtc},
    {"Unix", "t", SinceEpoch<kSecond>},
    {"UnixMilli", "t", SinceEpoch<1'000'000>},
    {"UnixMicro", "t", SinceEpoch<1'000>},
    {"UnixNano", "t", SinceEpoch<1>},
    {"Year", "t", Part<&CivilTime::year>},
    {"Month", "t", Part<&CivilTime::month, Flavor::kMonth>},
    {"Day", "t", Part<&CivilTime::day>},
    {"Weekday", "t", Part<&CivilTime::weekday, Flavor::kWeekday>},
    {"YearDay", "t", Part<&CivilTime::day_of_year>},
    {"Hour", "t", Part<&CivilTime::hour>},
    {"Minute", "t", Part<&CivilTime::minute>},
    {"Second", "t", Part<&CivilTime::second>},
    {"Nanosecond", "t", [](const Args& a) { return Datum::Int(a[0].moment().nanos); }},
    {"Add", "ti", [](const Args& a) { return Moved(a[0], a[1].integer(), a.context); }},
    {"AddDate", "tiii", AddDate},
    {"Truncate", "ti", Truncate},
    {"Sub", "tt", [](const Args& a) { return DurationOf(NanosOf(a[0]) - NanosOf(a[1])); }},
    {"Before", "tt", [](const Args& a) { return Datum::Bool(NanosOf(a[0]) < NanosOf(a[1])); }},
    {"After", "tt", [](const Args& a) { return Datum::Bool(NanosOf(a[0]) > NanosOf(a[1])); }},
    {"Equal", "tt", [](const Args& a) { return Datum::Bool(NanosOf(a[0]) == NanosOf(a[1])); }},
    {"IsZero", "t",
     [](const Args& a) {
       return Datum::Bool(NanosOf(a[0]) == NanosOf(Moment{lang::kFirstSecond}));
     }},
    {"String", "D", Text},
    {"Hours", "D", InUnits<3600 * kSecond>},
    {"Minutes", "D", InUnits<60 * kSecond>},
    {"Seconds", "D", InUnits<kSecond>},
    {"Milliseconds", "D", [](const Args& a) { return Datum::Int64(a[0].integer() / 1'000'000); }},
    {"Nanoseconds", "D", [](const Args& a) { return Datum::Int64(a[0].integer()); }},
};

}  // namespace

FunctionTable DateFunctions() { return kDateFunctions; }
FunctionTable DateMethods() { return kDateMethods; }

}  // namespace kstage::gotemplate
