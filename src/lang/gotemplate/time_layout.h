#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lang/gotemplate/datum.h"

// Go's way to write a date format: as the time Mon Jan 2 15:04:05 MST 2006 would appear in it.
namespace kstage::gotemplate {

inline constexpr std::string_view kMonthNames[] = {"January",   "February", "March",    "April",
                                                   "May",       "June",     "July",     "August",
                                                   "September", "October",  "November", "December"};
inline constexpr std::string_view kDayNames[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                 "Thursday", "Friday", "Saturday"};

std::string FormatMoment(const Moment& moment, std::string_view layout);

// Without a zone, the time is in UTC. The result may point into `text`.
std::optional<Moment> ParseMoment(std::string_view text, std::string_view layout);

}  // namespace kstage::gotemplate
