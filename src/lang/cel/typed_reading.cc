#include "lang/cel/typed_reading.h"

#include "lang/cel/datum.h"
#include "lang/cel/timestamp.h"
#include "lang/text/calendar.h"

namespace kstage::cel {
namespace {

using TypeKind = schema::Type::Kind;
using Presence = schema::Field::Presence;

bool IsScalar(TypeKind kind) {
  return kind == TypeKind::kString || kind == TypeKind::kInt || kind == TypeKind::kNumber ||
         kind == TypeKind::kBool || kind == TypeKind::kIntOrString;
}

// Nothing if the value is not what the type says, or needs no conversion.
std::optional<Datum> ConvertScalar(const Value& value, TypeKind kind) {
  if (kind == TypeKind::kTime || kind == TypeKind::kMicroTime) {
    if (const auto timestamp = ParseTimestamp(value.str())) return Datum::Of(*timestamp);
  } else if (kind == TypeKind::kQuantity) {
    if (const auto quantity = Quantity::FromValue(value)) return Datum::Of(*quantity);
  } else if (kind == TypeKind::kNumber && value.is_int()) {
    return Datum::Double(value.number());
  }
  return std::nullopt;
}

Datum ZeroScalar(TypeKind kind) {
  switch (kind) {
    case TypeKind::kString:
      return Datum::String("");
    case TypeKind::kInt:
    case TypeKind::kIntOrString:
      return Datum::Int(0);
    case TypeKind::kNumber:
      return Datum::Double(0);
    case TypeKind::kBool:
      return Datum::Bool(false);
    case TypeKind::kTime:
    case TypeKind::kMicroTime:
      return Datum::Of(Timestamp{lang::kFirstSecond, 0});
    case TypeKind::kQuantity:
      return Datum::Of(Quantity());
    default:
      return {};
  }
}

}  // namespace

Datum Datum::Borrow(Value value, const schema::Type* type) {
  const TypeKind kind = type == nullptr ? TypeKind::kAny : type->kind;
  if (value.is_object()) return {Kind::kMap, std::move(value), type};
  if (value.is_array()) return {Kind::kList, std::move(value), type};
  if (value.is_null()) {
    if (kind == TypeKind::kStruct) return {Kind::kMap, Value(), type};
    if (kind == TypeKind::kMap) return {Kind::kMap, Value::Object(), type};
    if (kind == TypeKind::kList) return {Kind::kList, Value::Array(), type};
    return ZeroScalar(kind);
  }
  if (kind != TypeKind::kAny && kind != TypeKind::kString) {
    if (auto converted = ConvertScalar(value, kind)) return *std::move(converted);
  }
  if (value.is_string()) return {Kind::kString, std::move(value), nullptr};
  if (value.is_bool()) return Bool(value.boolean());
  return value.is_int() ? Int(value.integer()) : Double(value.number());
}

Datum Datum::BorrowAll(std::span<const Value> objects, const schema::Type* type) {
  std::vector<Datum> items;
  items.reserve(objects.size());
  for (const Value& object : objects) items.push_back(Borrow(object, type));
  return List(std::move(items));
}

bool IsSet(const schema::Field& field, const Value* value) {
  if (value == nullptr || value->is_null()) return false;
  if (field.presence == Presence::kOptional) return true;
  if (value->is_string()) return !value->str().empty();
  if (value->is_number()) return value->number() != 0;
  if (value->is_bool()) return value->boolean();
  // `emptyDir: {}` says something; a `resources: {}` that the server always writes does not.
  const bool is_struct = field.type != nullptr && field.type->kind == TypeKind::kStruct;
  return !value->empty() || (is_struct && field.presence != Presence::kAlways);
}

Datum ReadField(const schema::Field& field, const Value* value) {
  if (value != nullptr && !value->is_null()) return Datum::Borrow(*value, field.type);
  if (field.presence == Presence::kOptional && field.type != nullptr &&
      IsScalar(field.type->kind)) {
    return {};
  }
  return Datum::Borrow(Value(), field.type);
}

}  // namespace kstage::cel
