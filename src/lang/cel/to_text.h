#pragma once

#include <optional>
#include <string>

#include "lang/cel/datum.h"

namespace kstage::cel {

// What `string()` gives. Nothing for null, a list, a map or an optional.
std::optional<std::string> ToText(const Datum& datum);

// For a message: a string in quotes, another scalar as text, and anything else by its type.
std::string Describe(const Datum& datum);

}  // namespace kstage::cel
