#pragma once

#include <compare>
#include <optional>

#include "lang/cel/datum.h"

namespace kstage::cel {

// Nothing if CEL has no order between the two kinds. Numbers of any kinds compare by value.
std::optional<std::partial_ordering> Compare(const Datum& a, const Datum& b);

}  // namespace kstage::cel
