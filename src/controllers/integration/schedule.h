#pragma once

#include <string>
#include <string_view>

#include "controllers/integration/endpoint.h"

namespace kstage::camel {

// Whether a CronJob accepts it: five fields, or a word such as "@daily".
bool IsCronJobSchedule(std::string_view text);

// The schedule of a CronJob that fires when this consumer would; empty if there is no such.
std::string ScheduleOf(const Endpoint& consumer);

}  // namespace kstage::camel
