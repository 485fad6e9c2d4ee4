#pragma once

#include <string>
#include <vector>

#include "schema/type.h"
#include "value/document.h"

// A pattern is a part of an object. Each field that it has must match, each item that it lists must
// match some item of the list, and null asks that a field be absent.
namespace kstage {

bool MatchesPattern(const Value& pattern, const Value& object);

// Why it does not match, as in `status.phase: expected "Failed", got "Running"`.
std::vector<std::string> PatternMismatches(const Value& pattern, const Value& object);

// Reports the parts of a pattern that match everything or, by `type`, nothing.
void CheckPattern(const Cursor& pattern, const schema::Type* type);

// A value for a message: JSON, cut short if it is long.
std::string Shown(const Value& value);

}  // namespace kstage
