#include "lang/cel/node.h"

namespace kstage::cel {

Datum Frame::Admit(Datum made, size_t offset) {
  if (made.depth() > kMaxDepth) made = Failed("the value is nested more than {} deep", kMaxDepth);
  if (!Spend(made.weight())) made = OutOfSteps();
  return Placed(std::move(made), offset);
}

NodePtr ConstantNode(Datum value) {
  return MakeNode([value = std::move(value)](Frame&) { return value; });
}

Datum PlaceError(const Datum& error, size_t offset) {
  Error placed = error.error();
  if (placed.offset) return error;
  placed.offset = offset;
  return Datum::Failure(placed);
}

Datum OutOfSteps() { return Failed("the expression takes more than {} steps", kMaxSteps); }

Datum NoOverload(std::string_view function, std::span<const Datum> args) {
  std::string types;
  for (const Datum& arg : args) types.append(types.empty() ? "" : ", ").append(arg.type_name());
  return Failed("\"{}\" is not defined for ({})", function, types);
}

Datum Mismatch(const Datum& value, std::string_view needed, size_t offset) {
  if (value.is_error()) return value;
  return Placed(Failed("expected {}, but got {}", needed, value.type_name()), offset);
}

}  // namespace kstage::cel
