#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace kstage::lang {

// The schedule of a CronJob: five fields, a word such as "@daily", or "@every 90m".
class CronSchedule {
 public:
  static Result<CronSchedule> Parse(std::string_view text);

  // The first time after `after`, by the clocks of a zone such as "Europe/Oslo". Nothing if there
  // is none in five years, or no such zone.
  std::optional<Time> Next(Time after, std::string_view zone = "") const;

 private:
  // A bit for each minute, hour, day of the month, month and weekday.
  std::array<uint64_t, 5> allowed_{};
  // If neither kind of day is "*", either will do.
  bool either_day_ = false;
  Duration every_{};
};

}  // namespace kstage::lang
