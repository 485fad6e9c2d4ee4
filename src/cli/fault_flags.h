#pragma once

#include <vector>

#include "cli/command.h"
#include "gateway/dealer.h"

namespace kstage::cli {

// --fault-rate and --only.
std::vector<Flag> FaultSteeringFlags(std::string_view default_rate);
// Those, --faults with its list of names, and --seed.
std::vector<Flag> FaultFlags();

// By default, all faults but crashes.
Result<gateway::Odds> ReadOdds(const Arguments& arguments);

}  // namespace kstage::cli
