#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "lang/cel/syntax.h"
#include "stage/stage.h"

namespace kstage::stage {

// For an expression that is repeatable and reads no set. `text` must tell it from all that are
// written otherwise, and `variables` are those that it may name.
Footprint FootprintOf(const cel::Expr& expr, const Value& text,
                      std::span<const Variable> variables);

// Whether the expression is that identifier.
bool IsIdentifier(const cel::Expr& expr, std::string_view name);
// The keys of `root.a.b['c']`, as an array; nothing for any other expression.
std::optional<Value> FieldUnder(std::string_view root, const cel::Expr& expr);

// Where the way to a field ends in the object, and what is there. Objects with the same reading
// cannot be told apart by reading or testing that field.
std::pair<size_t, Value> ReadingOf(const Value& field, const Value& object);

}  // namespace kstage::stage
