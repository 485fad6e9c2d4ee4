#include "lang/gotemplate/time_layout.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>

#include "lang/text/calendar.h"

namespace kstage::gotemplate {
namespace {

using lang::CivilTime;

enum class Part {
  kLiteral,
  kYear,
  kShortYear,
  kMonth,
  kMonthName,
  kDay,
  kDayName,
  kDayOfYear,
  kHour,
  kClockHour,
  kMinute,
  kSecond,
  kFraction,
  kHalfOfDay,
  kZoneName,
  kOffset
};

struct Element {
  std::string_view text;
  Part part = Part::kLiteral;
};

// Where one is a prefix of another, the longer comes first.
constexpr Element kElements[] = {{"January", Part::kMonthName}, {"Jan", Part::kMonthName},
                                 {"Monday", Part::kDayName},    {"Mon", Part::kDayName},
                                 {"MST", Part::kZoneName},      {"2006", Part::kYear},
                                 {"002", Part::kDayOfYear},     {"__2", Part::kDayOfYear},
                                 {"01", Part::kMonth},          {"02", Part::kDay},
                                 {"03", Part::kClockHour},      {"04", Part::kMinute},
                                 {"05", Part::kSecond},         {"06", Part::kShortYear},
                                 {"15", Part::kHour},           {"_2", Part::kDay},
                                 {"1", Part::kMonth},           {"2", Part::kDay},
                                 {"3", Part::kClockHour},       {"4", Part::kMinute},
                                 {"5", Part::kSecond},          {"PM", Part::kHalfOfDay},
                                 {"pm", Part::kHalfOfDay},      {"-07:00:00", Part::kOffset},
                                 {"-070000", Part::kOffset},    {"-07:00", Part::kOffset},
                                 {"-0700", Part::kOffset},      {"-07", Part::kOffset},
                                 {"Z07:00:00", Part::kOffset},  {"Z070000", Part::kOffset},
                                 {"Z07:00", Part::kOffset},     {"Z0700", Part::kOffset},
                                 {"Z07", Part::kOffset}};

char At(std::string_view text, size_t index) { return index < text.size() ? text[index] : '\0'; }
bool IsPoint(char c) { return c == '.' || c == ','; }

Element FirstElement(std::string_view layout) {
  if (IsPoint(layout[0]) && (At(layout, 1) == '0' || At(layout, 1) == '9')) {
    const std::string_view run = layout.substr(0, layout.find_first_not_of(layout[1], 1));
    if (!absl::ascii_isdigit(At(layout, run.size()))) return {run, Part::kFraction};
  }
  for (const Element& element : kElements) {
    if (!layout.starts_with(element.text) || layout.starts_with("_2006")) continue;
    const bool starts_word =
        (element.text == "Jan" || element.text == "Mon") && absl::ascii_islower(At(layout, 3));
    if (!starts_word) return element;
  }
  return {layout.substr(0, 1)};
}

// The member that a plain number stands for, if it is one.
int* NumberOf(Part part, CivilTime& civil) {
  switch (part) {
    case Part::kYear:
    case Part::kShortYear:
      return &civil.year;
    case Part::kMonth:
      return &civil.month;
    case Part::kDay:
      return &civil.day;
    case Part::kDayOfYear:
      return &civil.day_of_year;
    case Part::kHour:
    case Part::kClockHour:
      return &civil.hour;
    case Part::kMinute:
      return &civil.minute;
    case Part::kSecond:
      return &civil.second;
    default:
      return nullptr;
  }
}

std::string FormatOffset(int offset, std::string_view style) {
  if (offset == 0 && style[0] == 'Z') return "Z";
  const int size = std::abs(offset);
  const std::string text =
      fmt::format("{0}{1:02}{4}{2:02}{4}{3:02}", offset < 0 ? '-' : '+', size / 3600,
                  size / 60 % 60, size % 60, style.contains(':') ? ":" : "");
  return text.substr(0, style.size());
}

std::string FormatFraction(int nanos, std::string_view style) {
  std::string digits = fmt::format("{:09}", nanos).substr(0, style.size() - 1);
  if (style[1] == '9') digits.erase(digits.find_last_not_of('0') + 1);
  return digits.empty() ? "" : style[0] + digits;
}

std::string FormatElement(const Element& element, const Moment& moment, CivilTime civil) {
  const auto& [text, part] = element;
  if (part == Part::kShortYear) civil.year %= 100;
  if (part == Part::kClockHour) civil.hour = (civil.hour + 11) % 12 + 1;
  if (const int* number = NumberOf(part, civil)) {
    return text[0] == '_' ? fmt::format("{:{}}", *number, text.size())
                          : fmt::format("{:0{}}", *number, text.size());
  }
  const size_t name_length = text.size() == 3 ? 3 : std::string_view::npos;
  switch (part) {
    case Part::kMonthName:
      return std::string(kMonthNames[civil.month - 1].substr(0, name_length));
    case Part::kDayName:
      return std::string(kDayNames[civil.weekday].substr(0, name_length));
    case Part::kFraction:
      return FormatFraction(moment.nanos, text);
    case Part::kHalfOfDay:
      return civil.hour >= 12 ? std::string(text) : text == "PM" ? "AM" : "am";
    case Part::kZoneName:
      return moment.zone.empty() ? FormatOffset(moment.offset, "-0700") : std::string(moment.zone);
    case Part::kOffset:
      return FormatOffset(moment.offset, text);
    default:
      return std::string(text);
  }
}

class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  std::optional<Moment> Read(std::string_view layout) {
    while (!layout.empty()) {
      const Element element = FirstElement(layout);
      layout.remove_prefix(element.text.size());
      if (!ReadElement(element)) return std::nullopt;
      // Seconds may have a fraction although the layout shows none.
      if (element.part == Part::kSecond && !IsPoint(At(layout, 0))) ReadFraction();
    }
    if (afternoon_) civil_.hour = civil_.hour % 12 + (*afternoon_ ? 12 : 0);
    const auto seconds = lang::FromCivil(civil_);
    if (!seconds || !rest_.empty()) return std::nullopt;
    moment_.seconds = *seconds + (civil_.day_of_year - 1) * 86400 - moment_.offset;
    return moment_;
  }

 private:
  bool Accept(std::string_view text) {
    if (!absl::StartsWithIgnoreCase(rest_, text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  bool ReadDigits(size_t least, size_t most, int& number) {
    size_t count = 0;
    for (number = 0; count < most && absl::ascii_isdigit(At(rest_, count)); ++count) {
      number = number * 10 + rest_[count] - '0';
    }
    rest_.remove_prefix(count);
    return count >= least;
  }

  bool ReadNumber(const Element& element, int& number) {
    const auto& [text, part] = element;
    while (text[0] == '_' && Accept(" ")) {
    }
    const size_t least = text[0] == '_' || part == Part::kHour ? 1 : text.size();
    if (!ReadDigits(least, std::max<size_t>(text.size(), 2), number)) return false;
    if (part == Part::kShortYear) number += number >= 69 ? 1900 : 2000;
    return part != Part::kClockHour || number <= 12;
  }

  bool ReadName(std::span<const std::string_view> names, std::string_view style, int& position) {
    const auto found = std::ranges::find_if(names, [&](std::string_view name) {
      return Accept(style.size() == 3 ? name.substr(0, 3) : name);
    });
    position = static_cast<int>(found - names.begin()) + 1;
    return found != names.end();
  }

  bool ReadFraction() {
    if (!IsPoint(At(rest_, 0)) || !absl::ascii_isdigit(At(rest_, 1))) return false;
    rest_.remove_prefix(1);
    for (int scale = 100'000'000, digit = 0; ReadDigits(1, 1, digit); scale /= 10) {
      moment_.nanos += digit * scale;
    }
    return true;
  }

  bool ReadOffset(std::string_view style) {
    if (style[0] == 'Z' && Accept("Z")) return true;
    const bool west = Accept("-");
    if (!west && !Accept("+")) return false;
    style.remove_prefix(1);
    for (int scale = west ? -3600 : 3600, number = 0; !style.empty(); scale /= 60) {
      const bool colon = style[0] == ':';
      if ((colon && !Accept(":")) || !ReadDigits(2, 2, number)) return false;
      moment_.offset += number * scale;
      style.remove_prefix(colon ? 3 : 2);
    }
    if (moment_.offset != 0) moment_.zone = "";
    return true;
  }

  bool ReadElement(const Element& element) {
    if (int* number = NumberOf(element.part, civil_)) return ReadNumber(element, *number);
    switch (element.part) {
      case Part::kMonthName:
        return ReadName(kMonthNames, element.text, civil_.month);
      case Part::kDayName:
        return ReadName(kDayNames, element.text, civil_.weekday);
      case Part::kFraction:
        return ReadFraction() || element.text[1] == '9';
      case Part::kHalfOfDay:
        afternoon_ = Accept("PM");
        return *afternoon_ || Accept("AM");
      case Part::kZoneName:
        moment_.zone = rest_.substr(0, rest_.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
        return Accept(moment_.zone) && moment_.zone.size() >= 3;
      case Part::kOffset:
        return ReadOffset(element.text);
      default:
        return Accept(element.text);
    }
  }

  std::string_view rest_;
  CivilTime civil_{.year = 0};
  Moment moment_;
  std::optional<bool> afternoon_;
};

}  // namespace

std::string FormatMoment(const Moment& moment, std::string_view layout) {
  const CivilTime civil = lang::ToCivil(moment.seconds + moment.offset);
  std::string out;
  while (!layout.empty()) {
    const Element element = FirstElement(layout);
    layout.remove_prefix(element.text.size());
    out += FormatElement(element, moment, civil);
  }
  return out;
}

std::optional<Moment> ParseMoment(std::string_view text, std::string_view layout) {
  return Reader(text).Read(layout);
}

}  // namespace kstage::gotemplate
