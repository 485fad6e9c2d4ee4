#pragma once

#include <string>
#include <string_view>

#include "results/prices.h"
#include "results/run.h"

namespace kstage::results {

// The group of the pods and nodes that lack the label. No label may have this value.
inline constexpr std::string_view kNoGroup = "(none)";

// The figures of a run so far, as `report -o json` prints them: see docs/results.md. With a label,
// `groups` has them for each of its values. Counts are integers, and all other figures doubles.
Value OutcomeOf(const Run& run, const Prices& prices = {}, const std::string& label = "");

// `other` minus `run`, for each figure that both have, other than those in lists.
Value DifferenceOf(const Value& run, const Value& other);

}  // namespace kstage::results
