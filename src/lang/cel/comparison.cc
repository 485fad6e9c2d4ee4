#include "lang/cel/comparison.h"

#include <algorithm>
#include <cmath>

namespace kstage::cel {
namespace {

using Kind = Datum::Kind;

__int128 Widened(const Datum& integer) {
  return static_cast<__int128>(integer.integer()) + integer.unsigned_integer();
}

bool SameBorrowed(const Datum& a, const Datum& b) {
  return !a.json().is_null() && a.json() == b.json() && a.schema() == b.schema();
}

bool ListsEqual(const Datum& a, const Datum& b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  for (size_t i = 0; i < size; ++i) {
    if (a.item(i) != b.item(i)) return false;
  }
  return true;
}

bool MapsEqual(const Datum& a, const Datum& b) {
  return a.size() == b.size() && std::ranges::all_of(a.Entries(), [&](const Datum::Entry& entry) {
           return b.Find(entry.first) == entry.second;
         });
}

// An integer equals the double that it rounds to, so every number is keyed by way of a double.
Value NumberKey(double number) {
  if (!std::isfinite(number)) return {};
  if (number == std::trunc(number) && std::abs(number) < 0x1p63)
    return static_cast<int64_t>(number);
  return number;
}

Value ListKey(const Datum& list) {
  std::vector<Value> keys;
  for (const Datum& item : list.Elements()) keys.push_back(item.IndexKey());
  return Value::Array(keys);
}

// Entries whose keys are no strings are left out, which only makes for collisions.
Value MapKey(const Datum& map) {
  const std::vector<Datum::Entry> entries = map.Entries();
  std::vector<Value::Member> members;
  for (const auto& [key, value] : entries) {
    if (key.is_string()) members.emplace_back(key.str(), value.IndexKey());
  }
  return Value::Object(members);
}

}  // namespace

std::optional<std::partial_ordering> Compare(const Datum& a, const Datum& b) {
  if (a.is_number() && b.is_number()) {
    if (a.is(Kind::kDouble) || b.is(Kind::kDouble)) return a.number() <=> b.number();
    return Widened(a) <=> Widened(b);
  }
  if (a.kind() != b.kind()) return std::nullopt;
  switch (a.kind()) {
    case Kind::kBool:
      return a.boolean() <=> b.boolean();
    case Kind::kString:
    case Kind::kBytes:
      return a.str() <=> b.str();
    case Kind::kDuration:
      return a.duration() <=> b.duration();
    case Kind::kTimestamp:
      return a.timestamp() <=> b.timestamp();
    case Kind::kQuantity:
      return a.quantity() <=> b.quantity();
    default:
      return std::nullopt;
  }
}

bool operator==(const Datum& a, const Datum& b) {
  if (a.kind_ != b.kind_ && !(a.is_number() && b.is_number())) return false;
  switch (a.kind_) {
    case Kind::kNull:
      return true;
    case Kind::kString:
    case Kind::kBytes:
    case Kind::kType:
    case Kind::kIp:
    case Kind::kCidr:
      return a.value_ == b.value_ && a.small_ == b.small_;
    case Kind::kList:
      return SameBorrowed(a, b) || ListsEqual(a, b);
    case Kind::kMap:
      return SameBorrowed(a, b) || MapsEqual(a, b);
    case Kind::kOptional:
      return a.boxed_ == b.boxed_ && (!a.boxed_ || *a.held() == *b.held());
    default:
      return Compare(a, b) == std::partial_ordering::equivalent;
  }
}

Value Datum::IndexKey() const {
  if (is_number()) return NumberKey(number());
  switch (kind_) {
    case Kind::kBool:
      return boolean();
    case Kind::kDuration:
    case Kind::kTimestamp:
      return word_.integer;
    case Kind::kQuantity:
      return NumberKey(quantity().ToDouble());
    case Kind::kList:
      return ListKey(*this);
    case Kind::kMap:
      return MapKey(*this);
    case Kind::kOptional:
      return boxed_ ? held()->IndexKey() : Value();
    default:
      return value_;
  }
}

}  // namespace kstage::cel
