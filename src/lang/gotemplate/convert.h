#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "lang/gotemplate/context.h"
#include "lang/gotemplate/datum.h"
#include "value/value.h"

namespace kstage::gotemplate {

// As JSON. A missing value is null.
Value ToValue(const Datum& datum, Context& context);

enum class Numbers { kKeep, kMakeFloats };
// A deep copy whose dicts can be changed.
Datum Thaw(const Datum& datum, Context& context, Numbers numbers = Numbers::kKeep);

// An integer as Go source writes it: with 0x, 0o, 0b or 0 for a base, and underscores.
std::optional<int64_t> ParseIntegerLiteral(std::string_view text);

// Sprig's readings of any value, in which what makes no sense is 0.
int64_t ToInteger(const Datum& datum);
double ToFloat(const Datum& datum);

// Both must be numeric.
std::partial_ordering CompareNumbers(const Datum& a, const Datum& b);

enum class Types { kMustMatch, kMayDiffer };
// With kMustMatch, an int differs from an int64 and from a number of an object, as in Go.
bool DeepEqual(const Datum& a, const Datum& b, Context& context, Types types = Types::kMustMatch);

}  // namespace kstage::gotemplate
